#pragma once

#include "catalog/loaded_table.h"

namespace nunatak {

// Makes the table's catalog its owner, and stops any other from deleting its files. False if it
// was the owner already.
bool adopt(const LoadedTable& table);

}  // namespace nunatak
