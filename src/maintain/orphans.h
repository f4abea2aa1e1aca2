#pragma once

#include "catalog/loaded_table.h"
#include "nunatak/maintenance.h"

namespace nunatak {

// Throws kDenied where the files may be another table's. A location that a user chose may hold the
// user's own files, so an unattended run deletes there only from the data and metadata folders.
std::vector<std::string> remove_orphans(const LoadedTable& table, const OrphanOptions& options,
                                        bool is_unattended = false);

}  // namespace nunatak
