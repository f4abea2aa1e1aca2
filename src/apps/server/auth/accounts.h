// Names, their roles and their tokens. A token is 192 random bits, and only its digest is kept.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "apps/server/auth/roles.h"
#include "apps/server/state.h"

namespace nunatak::server {

// Accounts with these prefixes have no token: they give roles to the holders of OIDC tokens.
inline const std::string kSubjectPrefix = "oidc:";
inline const std::string kGroupPrefix = "group:";

struct Account {
  // A removed account stays without roles, so that removing the last does not open the server.
  bool is_removed() const { return principal.grants.empty(); }

  Principal principal;
  std::string token_digest;
  int64_t expires_ms = INT64_MAX;
};

std::string new_token(Runtime& runtime, std::string_view prefix);

class Accounts {
 public:
  Accounts(State& state, Runtime& runtime) : state_(state), runtime_(runtime) {}

  std::vector<Account> all() const;
  // Both give the new token, if the account has one.
  std::string add(const Principal& principal, std::optional<int64_t> lifetime_ms) const;
  std::string rotate(const std::string& name, std::optional<int64_t> lifetime_ms) const;
  void set_roles(const Principal& principal) const;
  void remove(const std::string& name) const;

 private:
  void change(const std::string& name, const std::string& assignments,
              State::Parameters values) const;
  std::string expiry(std::optional<int64_t> lifetime_ms) const;

  State& state_;
  Runtime& runtime_;
};

}  // namespace nunatak::server
