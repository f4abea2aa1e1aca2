// All that the routes work with.
#pragma once

#include <map>
#include <mutex>

#include "apps/server/auth/authenticator.h"
#include "apps/server/auth/vending.h"
#include "apps/server/confinement/placement.h"
#include "apps/server/maintenance_scheduler.h"
#include "apps/server/tables.h"
#include "apps/server/telemetry.h"
#include "rows/table/impl.h"

namespace nunatak::server {

struct Service {
  Service(const Catalog& given_catalog, ServerOptions given_options)
      : catalog(given_catalog), options(std::move(given_options)) {}

  const Catalog catalog;
  const ServerOptions options;
  const Context& context = catalog.impl().context;
  Runtime& runtime = *context.runtime;
  CatalogBackend& backend = *catalog.impl().backend;
  NameStore& names = backend.names();

  Metrics metrics;
  State state{catalog, options.state_uri};
  Authenticator authenticator{state, options, context.runtime};
  Placement placement{catalog, options, state, authenticator};
  Tables tables{backend, runtime};
  Vending vending{options.vending, catalog.impl().settings, context.runtime};
  MaintenanceScheduler scheduler{catalog, options, state, tables, placement, metrics};

  // The first pages of recent scan plans, by table and id.
  std::mutex plans_mutex;
  std::map<std::pair<TableName, std::string>, std::string> plans;
};

}  // namespace nunatak::server
