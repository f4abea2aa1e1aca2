#include "apps/server/auth/accounts.h"

#include <algorithm>

#include "apps/server/limits.h"
#include "kernel/base/error.h"
#include "kernel/base/text.h"

namespace nunatak::server {
namespace {

constexpr size_t kTokenBytes = 24;

bool is_of_oidc(const std::string& name) {
  return name.starts_with(kSubjectPrefix) || name.starts_with(kGroupPrefix);
}

// OAuth2 clients send "name:token", in a form or a header.
void check_name(const std::string& name) {
  const auto is_plain = [](char c) {
    return is_letter(c) || is_digit(c) || std::string_view("._-@").find(c) != std::string::npos;
  };
  const bool is_valid = is_of_oidc(name) ? printable(name) == name && !name.ends_with(':')
                                         : !name.empty() && std::ranges::all_of(name, is_plain);
  if (is_valid && name.size() <= kMaxNameBytes) return;
  fail(kInvalidArgument,
       "{} cannot name an account. Use letters, digits and ._-@, or oidc:SUBJECT or group:NAME",
       excerpt(name));
}

std::string roles_of(const Principal& principal) {
  if (principal.grants.empty()) fail(kInvalidArgument, "an account needs a role");
  std::vector<std::string> roles;
  for (const Grant& grant : principal.grants) roles.push_back(grant.to_string());
  return join(roles, "\n");
}

}  // namespace

std::string new_token(Runtime& runtime, std::string_view prefix) {
  return str("{}{}", prefix, to_lower(to_hex(runtime.random_bytes(kTokenBytes))));
}

std::vector<Account> Accounts::all() const {
  std::vector<Account> accounts;
  for (const State::Row& row :
       state_.query("SELECT name, roles, token_digest, expires_ms FROM "
                    "nunatak_accounts WHERE catalog_name = $1 ORDER BY 1")) {
    Account account{{row[0]}, row[2], std::stoll(row[3])};
    for (const std::string& role : split(row[1], '\n')) {
      if (!role.empty()) account.principal.grants.push_back(Grant::parse(role));
    }
    accounts.push_back(std::move(account));
  }
  return accounts;
}

std::string Accounts::add(const Principal& principal, std::optional<int64_t> lifetime_ms) const {
  check_name(principal.name);
  std::string token = is_of_oidc(principal.name) ? "" : new_token(runtime_, "nunatak_");
  const int64_t added = state_.execute(
      "INSERT INTO nunatak_accounts VALUES ($1, $2, $3, $4, $5) ON CONFLICT (catalog_name, name) "
      "DO UPDATE SET roles = $3, token_digest = $4, expires_ms = $5 "
      "WHERE nunatak_accounts.roles = ''",
      {principal.name, roles_of(principal), token.empty() ? "" : digest_of(token),
       expiry(lifetime_ms)});
  if (added == 0) fail(kAlreadyExists, "the account {} already exists", principal.name);
  return token;
}

std::string Accounts::rotate(const std::string& name, std::optional<int64_t> lifetime_ms) const {
  if (is_of_oidc(name)) fail(kInvalidArgument, "{} has no token of its own", excerpt(name));
  std::string token = new_token(runtime_, "nunatak_");
  change(name, "token_digest = $3, expires_ms = $4", {digest_of(token), expiry(lifetime_ms)});
  return token;
}

void Accounts::set_roles(const Principal& principal) const {
  change(principal.name, "roles = $3", {roles_of(principal)});
}

void Accounts::remove(const std::string& name) const {
  change(name, "roles = '', token_digest = ''", {});
}

void Accounts::change(const std::string& name, const std::string& assignments,
                      State::Parameters values) const {
  values.insert(values.begin(), name);
  if (state_.execute("UPDATE nunatak_accounts SET " + assignments +
                         " WHERE catalog_name = $1 AND name = $2 AND roles <> ''",
                     std::move(values)) == 0) {
    fail(kNotFound, "there is no account {}", excerpt(name));
  }
}

std::string Accounts::expiry(std::optional<int64_t> lifetime_ms) const {
  return std::to_string(lifetime_ms ? runtime_.now_ms() + *lifetime_ms : INT64_MAX);
}

}  // namespace nunatak::server
