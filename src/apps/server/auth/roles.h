// Who may do what.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "kernel/catalog/table_name.h"

namespace nunatak::server {

enum class Role { kNone, kRead, kWrite, kAdmin };  // Each includes those before it.

// A role on a namespace and on all below it.
struct Grant {
  // Such as "write:sales.eu"; or "read" alone, for every namespace.
  static Grant parse(std::string_view text);
  std::string to_string() const;

  Role role = Role::kNone;
  Namespace space;
};

struct Principal {
  bool has(Role role, const Namespace& space) const;
  void require(Role role, const Namespace& space) const;  // Throws kDenied.
  // Whether it has a role there, or further down.
  bool sees(const Namespace& space) const;
  // Only an admin of the whole catalog may say where files are.
  bool is_operator() const { return has(Role::kAdmin, {}); }

  std::string name;
  std::vector<Grant> grants;
};

}  // namespace nunatak::server
