#pragma once

#include "kernel/base/error.h"
#include "kernel/catalog/table_name.h"
#include "nunatak/catalog.h"

namespace nunatak {

// Creates the table's namespace, unless it exists or another process is quicker.
inline void ensure_namespace_of(const Catalog& catalog, std::string_view table) {
  const std::string space = format_name(TableName::parse(table).space);
  if (catalog.has_namespace(space)) return;
  tolerating({kAlreadyExists}, [&] { catalog.create_namespace(space); });
}

}  // namespace nunatak
