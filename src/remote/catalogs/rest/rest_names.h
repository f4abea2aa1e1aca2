#pragma once

#include "remote/catalogs/rest/rest_client.h"

namespace nunatak::rest {

std::unique_ptr<NameStore> make_name_store(std::shared_ptr<Client> client);

// Java also answers 404 when a table is there, but its metadata file is not.
bool says_absent(const HttpResponse& answer);

}  // namespace nunatak::rest
