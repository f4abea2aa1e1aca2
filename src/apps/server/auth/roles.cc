#include "apps/server/auth/roles.h"

#include <algorithm>
#include <array>

#include "kernel/base/error.h"
#include "kernel/base/text.h"

namespace nunatak::server {
namespace {

constexpr std::array<std::string_view, 4> kRoleNames{"", "read", "write", "admin"};

bool is_at_or_below(const Namespace& inner, const Namespace& outer) {
  return std::ranges::mismatch(outer, inner).in1 == outer.end();
}

}  // namespace

Grant Grant::parse(std::string_view text) {
  const size_t colon = text.find(':');
  const auto* const name =
      std::find(kRoleNames.begin() + 1, kRoleNames.end(), text.substr(0, colon));
  // "admin:$UNSET" in a script must not mean every namespace.
  if (name == kRoleNames.end() || colon + 1 == text.size()) {
    fail(kInvalidArgument,
         "{} is not a role. Give read, write or admin, for every namespace, or as in write:sales",
         excerpt(text));
  }
  return {static_cast<Role>(name - kRoleNames.begin()),
          colon == text.npos ? Namespace() : parse_name(text.substr(colon + 1))};
}

std::string Grant::to_string() const {
  const std::string name(kRoleNames[static_cast<size_t>(role)]);
  return space.empty() ? name : name + ":" + format_name(space);
}

bool Principal::has(Role role, const Namespace& space) const {
  return role == Role::kNone || std::ranges::any_of(grants, [&](const Grant& grant) {
           return grant.role >= role && is_at_or_below(space, grant.space);
         });
}

void Principal::require(Role role, const Namespace& space) const {
  if (has(role, space)) return;
  fail(kDenied, "{} lacks the role {}{}", name, Grant{role, space}.to_string(),
       space.empty() ? " on the whole catalog" : "");
}

bool Principal::sees(const Namespace& space) const {
  return std::ranges::any_of(grants, [&](const Grant& grant) {
    return is_at_or_below(space, grant.space) || is_at_or_below(grant.space, space);
  });
}

}  // namespace nunatak::server
