// The row filter and the column masks that a catalog demands of a table's readers.
#pragma once

#include "kernel/metadata/read_rules.h"

namespace nunatak::rest {

// Whatever is unknown or against the spec becomes the rules' refusal.
ReadRules read_restrictions(const Json& json, const TableMetadata& table);

}  // namespace nunatak::rest
