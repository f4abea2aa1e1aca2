#pragma once

#include "kernel/catalog/loaded_table.h"

namespace nunatak {

// Makes the table's catalog its owner, and stops any other from deleting its files. False if it
// was the owner already. Without `force`, it refuses a table that the other has changed since.
bool adopt(const LoadedTable& table, bool force = false);

}  // namespace nunatak
