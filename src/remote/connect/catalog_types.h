#pragma once

#include "kernel/catalog/catalog_backend.h"
#include "kernel/manifest/context.h"

namespace nunatak {

// Picks the kind of catalog by "type", or else by the scheme of "uri"; checks the settings; and
// fills in "type" and the defaults. It opens no connection.
std::shared_ptr<CatalogBackend> make_backend(const std::string& name, Properties& settings,
                                             Context& context);

}  // namespace nunatak
