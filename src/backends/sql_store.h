#pragma once

#include <memory>
#include <string>

#include "catalog/pointer_catalog.h"

namespace nunatak {

// The tables of Java's JdbcCatalog and PyIceberg's SqlCatalog, in SQLite. A new database gets
// schema V1, and an existing V0 is used as it is. Nothing is created until the first write.
std::shared_ptr<PointerStore> make_sqlite_store(std::string path, std::string catalog_name,
                                                std::shared_ptr<Runtime> runtime);

}  // namespace nunatak
