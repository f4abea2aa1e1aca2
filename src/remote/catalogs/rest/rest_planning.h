// Scans that the catalog plans.
#pragma once

#include "kernel/metadata/read_rules.h"
#include "remote/catalogs/rest/rest_client.h"

namespace nunatak::rest {

decltype(ReadRules::plan) catalog_planner(std::shared_ptr<Client> client, RestStorage storage,
                                          TableName name, TableAnswer table);

}  // namespace nunatak::rest
