// Finds a table's remote signer, under the keys of the spec and those that came before it.
#pragma once

#include "remote/catalogs/rest/rest_client.h"

namespace nunatak::rest {

// The settings of a RemoteSigner, with the login as it is now. None if the catalog does not sign.
// `config` is all that it says of the table, and `signing` is as in TableAnswer.
Properties signer_settings(Client& client, const TableName& name, Properties config,
                           const Properties& signing);

}  // namespace nunatak::rest
