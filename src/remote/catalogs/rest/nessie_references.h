// Nessie's branches and tags, through version 2 of its own API.
#pragma once

#include "kernel/catalog/references.h"
#include "remote/catalogs/rest/rest_client.h"

namespace nunatak::rest {

// `connect` makes a catalog with other settings.
std::unique_ptr<References> make_nessie_references(
    std::shared_ptr<Client> client,
    std::function<std::shared_ptr<CatalogBackend>(const Properties&)> connect);

// Has Nessie refuse the call if a table that it changes has changed since the commit at which
// `loaded` was read. Of several tables, the first that was read counts.
void expect_commit(Client& client, const TableMetadata& loaded, Call& call, TableName& name);

Reference reference_in_prefix(const Properties& settings);

}  // namespace nunatak::rest
