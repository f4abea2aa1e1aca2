#pragma once

#include "kernel/catalog/pointer_catalog.h"

namespace nunatak {

// The tables and views of Java's HiveCatalog, in a metastore of version 2, 3 or 4. New databases go
// below `warehouse`, or where the metastore puts them if that is empty.
std::shared_ptr<PointerStore> make_hive_store(const Properties& settings, std::string warehouse,
                                              std::shared_ptr<Runtime> runtime);

}  // namespace nunatak
