// What lies behind the public handles.
#pragma once

#include "catalog/catalog_backend.h"
#include "manifest/context.h"
#include "nunatak/catalog.h"

namespace nunatak {

struct Catalog::Impl {
  std::string name;
  Context context;
  std::shared_ptr<CatalogBackend> backend;
};

struct Table::Impl {
  Context context;
  std::shared_ptr<CatalogBackend> backend;  // Null for a table opened by its path.
  TableName name;
  TableState state;
};

// Whether Table::inspect knows the name, in any letter case.
bool is_metadata_table(std::string_view name);

}  // namespace nunatak
