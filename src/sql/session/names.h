// What a dotted name refers to. Its first part is a catalog if one has that name, and a single part
// lies in the scope's namespace.
#pragma once

#include "sql/session/session.h"

namespace nunatak::sql {

using Parts = std::vector<std::string>;

// A table or a view that exists.
struct Found {
  FullName name;
  std::optional<Table> table;
  std::optional<ViewState> view;
  // What follows a table's name: a metadata table, "changes", "branch_x", "tag_x" and the like.
  std::string suffix;
};

// A namespace may have a catalog's name, as "default" often does, so there may be two.
std::vector<FullName> readings(const Session& session, const Scope& scope, const Parts& parts);
// Unset unless the session has such a temporary table. It hides any other of its name.
std::optional<FullName> temporary_named(const Session& session, const Parts& parts);
FullName name_for_temporary(const Session& session, const Parts& parts);
bool is_temporary(const Session& session, const FullName& name);
std::optional<Found> find_object(Session& session, const Scope& scope, const Parts& parts);
// Throws kNotFound, suggesting the nearest name.
Found require_object(Session& session, const Scope& scope, const Parts& parts,
                     std::string_view noun = "table");
// Throws if a temporary view has the name: it hides any table from queries, so from changes too.
void refuse_temporary(const Session& session, const Parts& parts);
// Also throws for a view, and for a name with a suffix.
Found require_table(Session& session, const Parts& parts);

// The namespace must exist, unless it is "default", which is then created.
FullName name_for_new(const Session& session, const Scope& scope, const Parts& parts);
// No parts give the namespace in use. It need not exist.
Scope scope_named(const Session& session, const Parts& parts);
// As scope_named, but it exists or is "default".
Scope require_scope(const Session& session, const Parts& parts);

// With quotes where the parser needs them.
std::string spell_name(const Parts& parts);

}  // namespace nunatak::sql
