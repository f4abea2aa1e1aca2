// The Iceberg REST API and the web page, over any catalog.
#pragma once

#include <functional>

#include "apps/server/options.h"
#include "nunatak/catalog.h"

namespace nunatak::server {

// Calls `on_listening` with its URL, and serves until `should_stop`. Requests in progress then
// finish, so the catalog should not be one that a signal interrupts.
void serve(const Catalog& catalog, const ServerOptions& options,
           const std::function<void(const std::string& url)>& on_listening,
           const std::function<bool()>& should_stop);

}  // namespace nunatak::server
