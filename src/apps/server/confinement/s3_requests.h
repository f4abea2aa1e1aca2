// Decides which requests for S3 the server signs: those that vended keys would allow.
#pragma once

#include "apps/server/confinement/fence.h"
#include "remote/http/transport.h"

namespace nunatak::server {

struct ConfinedRequest {
  HttpRequest request;  // Spelled afresh from what was checked, with only the headers to sign.
  std::string payload;  // As sign_v4 takes it.
};

// `endpoints` are the URLs at which the store is known, since in any other a bucket's name could
// hide. Throws kDenied unless the request stays within the fence, and is of a kind that is known.
ConfinedRequest confine(const HttpRequest& asked, const std::vector<std::string>& endpoints,
                        const Fence& fence, bool may_write);

}  // namespace nunatak::server
