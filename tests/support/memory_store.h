#pragma once

#include <memory>

#include "kernel/catalog/pointer_catalog.h"

namespace nunatak::test {

// Behaves as the SQL store does, without a database.
// With the name of an imaginary file it has an identity, as SQLite does; without, none, as Hive.
std::shared_ptr<PointerStore> make_memory_store(std::string file = "");
// As if its file had been copied.
std::shared_ptr<PointerStore> copy_memory_store(PointerStore& store, std::string file);

}  // namespace nunatak::test
