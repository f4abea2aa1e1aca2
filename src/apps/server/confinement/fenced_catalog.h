// The catalog writes and deletes metadata files by itself, so a fenced FileIO does not hold it.
#pragma once

#include "apps/server/confinement/fence.h"
#include "kernel/catalog/catalog_backend.h"

namespace nunatak::server {

// The catalog may delete the metadata files that fall off the log, and a registered table's log can
// name any file. `next` are the properties that the commit leaves.
TableState without_foreign_log(TableState base, const Properties& next, const Fence& fence);

// For the server's own commits, which leave a table's folders as they are.
std::shared_ptr<CatalogBackend> make_fenced_catalog(std::shared_ptr<CatalogBackend> base,
                                                    std::shared_ptr<const AllowedRoots> grounds);

}  // namespace nunatak::server
