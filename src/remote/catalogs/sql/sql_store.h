#pragma once

#include <memory>
#include <string>

#include "kernel/catalog/pointer_catalog.h"
#include "remote/catalogs/sql/database.h"

namespace nunatak {

// The tables of Java's JdbcCatalog and PyIceberg's SqlCatalog. A new database gets schema V1, and
// an existing V0 is used as it is. Nothing is created until the first write.
std::shared_ptr<PointerStore> make_sql_store(std::shared_ptr<Database> database,
                                             std::string catalog_name);

}  // namespace nunatak
