#pragma once

#include <string>
#include <vector>

#include "kernel/catalog/loaded_table.h"
#include "nunatak/maintenance.h"

namespace nunatak {

// Throws kDenied where the gate is closed, or the files may be another table's. An unattended run
// deletes only what an engine would have named so.
std::vector<std::string> remove_orphans(const LoadedTable& table, const OrphanOptions& options,
                                        bool is_unattended = false);

}  // namespace nunatak
