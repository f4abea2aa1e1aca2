#include "kernel/catalog/loaded_table.h"

#include "kernel/base/error.h"
#include "kernel/catalog/home.h"

namespace nunatak {

LoadedTable LoadedTable::newest() const {
  if (!backend) fail(kUnsupported, "{} was not loaded from a catalog", title());
  const auto found = backend->load(name, state);
  if (!found) fail(kNotFound, "the table {} no longer exists", title());
  require_same(*found);
  return {context, backend, name, *found};
}

void LoadedTable::require_same(const TableState& found) const {
  if (!metadata().uuid.empty() && found.metadata->uuid != metadata().uuid) {
    fail(kConflict, "the table {} was dropped, and another now has its name", title());
  }
}

void LoadedTable::require_writable() const {
  if (!backend) fail(kDenied, "{} was not loaded from a catalog, so it is read-only", title());
  if (Home* home = backend->home()) home->require_in_place();
}

}  // namespace nunatak
