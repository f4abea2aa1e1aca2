#pragma once

#include "base/error.h"
#include "catalog/table_name.h"
#include "nunatak/catalog.h"

namespace nunatak {

// Creates the table's namespace, unless it exists or another process is quicker.
inline void ensure_namespace_of(const Catalog& catalog, std::string_view table) {
  const std::string space = format_name(TableName::parse(table).space);
  try {
    if (!catalog.has_namespace(space)) catalog.create_namespace(space);
  } catch (const Error& error) {
    if (error.code() != kAlreadyExists) throw;
  }
}

}  // namespace nunatak
