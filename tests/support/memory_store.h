#pragma once

#include <memory>

#include "catalog/pointer_catalog.h"

namespace nunatak::test {

// Behaves as the SQL store does, without a database.
std::shared_ptr<PointerStore> make_memory_store();

}  // namespace nunatak::test
