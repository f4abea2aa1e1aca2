#pragma once

#include "kernel/catalog/catalog_backend.h"
#include "kernel/manifest/context.h"
#include "nunatak/table.h"

namespace nunatak {

// One version of a table, and where it came from. Layers that know nothing of rows use it too.
struct Table::Impl {
  const TableMetadata& metadata() const { return *state.metadata; }
  std::string title() const { return name.name.empty() ? state.location : name.to_string(); }
  // Throws if the table is gone, or has no catalog.
  Impl newest() const;
  // Throws kConflict if `found` is a version of another table.
  void require_same(const TableState& found) const;
  // Throws kDenied if it has no catalog, or lies in a warehouse that was copied.
  void require_writable() const;

  Context context;
  std::shared_ptr<CatalogBackend> backend;  // Null for a table opened by its path.
  TableName name;
  TableState state;
};
using LoadedTable = Table::Impl;

}  // namespace nunatak
