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

// As Catalog::begin_create, but the namespace need not exist until the commit.
Transaction begin_create_ahead_of_namespace(const Catalog& catalog, const TableName& name,
                                            const TableDefinition& definition);

// Whether Table::inspect knows the name, in any letter case.
bool is_metadata_table(std::string_view name);

}  // namespace nunatak
