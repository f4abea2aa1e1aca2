// Checks a program's description of a file against the table and the file, without reading rows.
#pragma once

#include "nunatak/kernel.h"

namespace nunatak::kernel {

void refuse_if(bool is_wrong, std::string_view problem);

// Whether the type can hold the value as it is.
bool is_of_type(const Value& value, const Type& type);

// As a manifest wants it. `target` is the data file that it deletes from by position, if any.
DataFile checked(const Table& table, DataFile file, const ScanTask* target);

}  // namespace nunatak::kernel
