// Tells who sent a request.
#pragma once

#include <atomic>
#include <chrono>
#include <map>
#include <memory>
#include <mutex>

#include "apps/server/auth/accounts.h"
#include "apps/server/auth/oidc.h"
#include "apps/server/http_server.h"

namespace nunatak::server {

class Authenticator {
 public:
  Authenticator(State& state, const ServerOptions& options, std::shared_ptr<Runtime> runtime);

  // Until there is an account or an OIDC issuer, everyone on this machine is an operator.
  bool authenticates();
  // Throws unless authentication is on, or no other site's page could have sent the request.
  void check_origin(const Incoming& request);
  Principal identify(const Incoming& request);
  // OAuth2's token endpoint, for client credentials and token exchange.
  HttpResponse issue_token(const Incoming& request);

 private:
  struct Directory {
    std::chrono::steady_clock::time_point read_at;
    std::map<std::string, Account> by_name;
    std::map<std::string, const Account*> by_digest;
  };
  struct Session {
    std::string account_digest;
    int64_t expires_ms = 0;
  };

  std::shared_ptr<const Directory> directory(std::chrono::milliseconds oldest);
  std::optional<Account> account_with(const std::string& digest);
  std::optional<Account> holder_of(const std::string& token);  // An account's, or a session's.
  std::optional<Principal> holder_of_oidc(const std::string& token);
  std::optional<Account> client_of(const Incoming& request, const Properties& form);

  State& state_;
  std::shared_ptr<Runtime> runtime_;
  const int64_t session_ms_;
  std::optional<Oidc> oidc_;
  std::atomic<bool> authenticates_ = false;

  std::mutex mutex_;
  std::shared_ptr<const Directory> directory_;
  std::map<std::string, Session> sessions_;  // Some of those stored, by digest.
};

}  // namespace nunatak::server
