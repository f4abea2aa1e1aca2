// A client of the Iceberg REST protocol.
#pragma once

#include <functional>
#include <memory>

#include "kernel/catalog/catalog_backend.h"
#include "remote/http/transport.h"

namespace nunatak {

// What the client needs of object storage, which is built apart from it.
struct RestStorage {
  // Files below `prefix` are to be reached with `settings`. `refresh` gives newer ones.
  std::function<void(const std::string& prefix, const Properties& settings,
                     std::function<Properties()> refresh)>
      grant;
  // Wraps a transport in AWS's signatures.
  std::function<std::shared_ptr<Transport>(std::shared_ptr<Transport>)> sign;
};

// Checks the settings at once, and first speaks to the server when it is used.
std::shared_ptr<CatalogBackend> make_rest_catalog(const Properties& settings,
                                                  const RestStorage& storage,
                                                  const std::shared_ptr<Runtime>& runtime);

}  // namespace nunatak
