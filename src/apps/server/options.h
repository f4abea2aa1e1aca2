#pragma once

#include <string>
#include <vector>

#include "apps/server/limits.h"

namespace nunatak::server {

struct ListenOptions {
  std::string host = "127.0.0.1";
  int port = 8181;  // Any free one if 0.
  std::string certificate_file;
  std::string key_file;
  int max_connections = 1024;
};

struct OidcOptions {
  std::string issuer;  // Off if empty.
  std::string audience;
  std::string groups_claim = "groups";
};

struct VendingOptions {
  std::string role;  // Off if empty.
  int64_t lifetime_ms = 60 * kMinuteMs;
  bool signs = false;
  bool trusts_writers = false;
  std::string public_endpoint;  // Where clients reach S3, if not where the server does.
};

struct ServerOptions {
  ListenOptions listen;
  OidcOptions oidc;
  VendingOptions vending;
  std::string state_uri;
  std::vector<std::string> allowed_locations;  // Besides the warehouse.
  int64_t session_ms = 60 * kMinuteMs;
  bool maintains = false;
  int64_t maintain_every_ms = 10 * kMinuteMs;
  bool logs_requests = false;
};

}  // namespace nunatak::server
