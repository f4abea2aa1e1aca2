// Hands storage what a catalog says of a table's files: endpoints, regions and credentials.
#pragma once

#include "remote/catalogs/rest/rest_client.h"
#include "remote/rest_protocol/answers.h"

namespace nunatak::rest {

// `staging` is the call that staged the table, if it does not exist yet.
void grant_access(const RestStorage& storage, const std::shared_ptr<Client>& client,
                  const TableName& name, const TableAnswer& table,
                  const std::optional<Call>& staging = {});

}  // namespace nunatak::rest
