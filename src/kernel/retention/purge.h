#pragma once

#include "kernel/catalog/loaded_table.h"
#include "nunatak/maintenance.h"

namespace nunatak {

// Drops the table from its catalog, and then deletes its own files.
PurgeResult purge(const LoadedTable& table);

}  // namespace nunatak
