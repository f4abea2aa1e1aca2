// A request that comes again with its Idempotency-Key is answered again, but not done again.
#pragma once

#include <functional>

#include "apps/server/state.h"
#include "remote/http/transport.h"

namespace nunatak::server {

inline constexpr const char* kKeyLifetime = "PT30M";

struct KeyedRequest {
  std::string principal;
  std::string key;
  std::string content;                // All that makes it this request and no other.
  std::function<HttpResponse()> run;  // It does not throw.
  // If set, it answers in place of a stored 200, whose body may be large or hold credentials.
  std::function<HttpResponse()> reload;
};

HttpResponse run_once(State& state, Runtime& runtime, const KeyedRequest& request);

}  // namespace nunatak::server
