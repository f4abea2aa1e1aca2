// Checks the tokens of an OpenID Connect provider. Only oidc.cc sees jwt-cpp.
#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "apps/server/options.h"
#include "remote/http/transport.h"

namespace nunatak::server {

struct Identity {
  std::string subject;
  std::vector<std::string> groups;
};

class Oidc {
 public:
  Oidc(OidcOptions options, std::shared_ptr<Runtime> runtime);

  // Empty unless the issuer signed it, for our audience, and it is in date.
  std::optional<Identity> verify(const std::string& token);

 private:
  struct Key;
  using Keys = std::vector<std::shared_ptr<const Key>>;

  Keys keys_named(const std::string& id);
  Keys fetch_keys() const;

  const OidcOptions options_;
  std::shared_ptr<Runtime> runtime_;
  std::shared_ptr<Transport> transport_;

  std::mutex mutex_;
  Keys keys_;
  int64_t tried_ms_ = 0;
  int64_t fetched_ms_ = 0;
};

}  // namespace nunatak::server
