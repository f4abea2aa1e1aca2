#pragma once

#include "catalog/loaded_table.h"
#include "nunatak/maintenance.h"

namespace nunatak {

// Throws kDenied where the files may be another table's.
std::vector<std::string> remove_orphans(const LoadedTable& table, const OrphanOptions& options);

}  // namespace nunatak
