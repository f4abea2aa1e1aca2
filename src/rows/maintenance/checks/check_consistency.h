// Checks that the parts of a table's metadata agree with each other. It reads no file.
#pragma once

#include <functional>

#include "kernel/metadata/table_metadata.h"

namespace nunatak {

using Expect = std::function<void(bool holds, const std::string& problem, bool is_error)>;

void check_consistency(const TableMetadata& table, const Expect& expect);

}  // namespace nunatak
