#pragma once

#include <string>

namespace nunatak {

// The Authorization header that logs in to the service HTTP/host, with a Kerberos ticket from
// `ticket_cache`, or from the default cache if that is empty. Throws kDenied.
std::string spnego_authorization(const std::string& host, const std::string& ticket_cache);

}  // namespace nunatak
