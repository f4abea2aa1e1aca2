// Other engines may put a table's files into another table's folder, where nothing but the catalog
// tells them from orphans.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "kernel/catalog/loaded_table.h"

namespace nunatak {

// The name of another table or view of the catalog that lies in the folder, or writes there.
// Throws if one is damaged or out of reach, since then nobody knows where its files are. Those that
// we may not read, or have no means to, are left out with a warning. Without `counts_inner`,
// the folder must lie in one of theirs.
std::optional<std::string> neighbour_sharing(const LoadedTable& table, const std::string& folder,
                                             bool counts_inner = true);

// The same catalog, for one pass over many of its tables: it reads them once in ten minutes.
std::shared_ptr<CatalogBackend> remembering_neighbours(std::shared_ptr<CatalogBackend> catalog);

}  // namespace nunatak
