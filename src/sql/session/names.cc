#include "sql/session/names.h"

#include "kernel/base/lexer.h"
#include "kernel/base/text.h"
#include "kernel/catalog/hints.h"

namespace nunatak::sql {
namespace {

bool is_suffix(const std::string& part) {
  return is_metadata_table(part) || equals_ignoring_case(part, "changes") ||
         std::ranges::any_of(std::array{"branch_", "tag_", "snapshot_id_", "at_timestamp_"},
                             [&](const char* prefix) { return part.starts_with(prefix); });
}

// Parsing it again applies the rules for names.
FullName full_name(const Catalog& catalog, const Parts& parts) {
  return {catalog, TableName::parse(format_name(parts))};
}

bool has_namespace(const FullName& name) {
  return name.backend().names().namespace_properties(name.name.space).has_value();
}

}  // namespace

std::vector<FullName> readings(const Session& session, const Scope& scope, const Parts& parts) {
  if (parts.size() == 1) {
    Parts whole = scope.space.empty() ? kDefaultNamespace : scope.space;
    whole.push_back(parts[0]);
    return {full_name(scope.catalog, whole)};
  }
  std::vector<FullName> all;
  const auto named = session.catalogs.find(parts[0]);
  if (parts.size() > 2 && parts[0] == scope.catalog_name) {
    // In a view that is its own catalog, whatever the session calls by that name.
    all.push_back(full_name(scope.catalog, {parts.begin() + 1, parts.end()}));
  } else if (parts.size() > 2 && named != session.catalogs.end()) {
    all.push_back(full_name(named->second, {parts.begin() + 1, parts.end()}));
  }
  all.push_back(full_name(scope.catalog, parts));
  return all;
}

FullName name_for_temporary(const Session& session, const Parts& parts) {
  if (parts.size() > 1) fail(kInvalidArgument, "a temporary table has no namespace");
  return full_name(session.temporary, {kTemporaryNamespace[0], to_lower(parts[0])});
}

std::optional<FullName> temporary_named(const Session& session, const Parts& parts) {
  if (parts.size() > 1) return std::nullopt;
  const FullName name{session.temporary, {kTemporaryNamespace, to_lower(parts[0])}};
  return session.workspace.has(name) ? std::optional(name) : std::nullopt;
}

bool is_temporary(const Session& session, const FullName& name) {
  return &name.backend() == session.workspace.temporary;
}

std::optional<Found> find_object(Session& session, const Scope& scope, const Parts& parts) {
  if (const auto name = scope.is_stored ? std::nullopt : temporary_named(session, parts))
    return Found{*name, session.workspace.find(*name)};
  // No namespace has a dot in it, but a file's name does.
  const auto has_dot = [](const std::string& part) { return part.find('.') != part.npos; };
  if (!std::any_of(parts.begin(), parts.end() - 1, has_dot)) {
    for (const FullName& name : readings(session, scope, parts)) {
      if (auto table = session.workspace.find(name)) return Found{name, std::move(table)};
      const FullName as_view = name.as_view();
      if (auto view = session.workspace.find_view(as_view))
        return Found{as_view, {}, std::move(view)};
    }
  }
  if (parts.size() == 1 || !is_suffix(parts.back())) return std::nullopt;
  auto found = find_object(session, scope, {parts.begin(), parts.end() - 1});
  if (!found || !found->table || !found->suffix.empty()) return std::nullopt;
  found->suffix = parts.back();
  return found;
}

Found require_object(Session& session, const Scope& scope, const Parts& parts,
                     std::string_view noun) {
  if (auto found = find_object(session, scope, parts)) return std::move(*found);
  const FullName wanted = readings(session, scope, parts)[0];
  std::vector<std::string> known;
  std::string elsewhere;
  for (const TableName& other :
       names_to_suggest(wanted.backend().names(), wanted.name.space, true)) {
    if (other.to_string() == wanted.to_string()) continue;  // The transaction has renamed it.
    known.push_back(other.to_string());
    if (other.name == wanted.name.name) elsewhere = known.back();
  }
  std::string hint = suggestion(wanted.to_string(), known);
  if (hint.empty() && !elsewhere.empty()) hint = suggestion(elsewhere, {elsewhere});
  fail(kNotFound, "there is no {} {}{}", noun, excerpt(wanted.to_string()), hint);
}

void refuse_temporary(const Session& session, const Parts& parts) {
  if (parts.size() == 1 && session.temporary_views.contains(to_lower(parts[0]))) {
    fail(kInvalidArgument, "{} is a temporary view, not a table", excerpt(parts[0]));
  }
}

Found require_table(Session& session, const Parts& parts) {
  refuse_temporary(session, parts);
  Found found = require_object(session, session.scope, parts);
  if (found.view) fail(kInvalidArgument, "{} is a view, not a table", found.name.to_string());
  if (!found.suffix.empty()) {
    fail(kInvalidArgument, "this takes the table {} itself, not its {}", found.name.to_string(),
         excerpt(found.suffix));
  }
  return found;
}

FullName name_for_new(const Session& session, const Scope& scope, const Parts& parts) {
  const std::vector<FullName> all = readings(session, scope, parts);
  if (const auto found = std::ranges::find_if(all, has_namespace); found != all.end())
    return *found;
  const std::string space = format_name(all[0].name.space);
  if (all[0].name.space != kDefaultNamespace) {
    fail(kNotFound, "there is no namespace {}{}; CREATE NAMESPACE makes one", excerpt(space),
         suggestion(space, all[0].catalog.list_namespaces()));
  }
  try {
    all[0].catalog.create_namespace(space);
  } catch (const Error& error) {
    if (error.code() != kAlreadyExists) throw;
  }
  return all[0];
}

Scope scope_named(const Session& session, const Parts& parts) {
  Scope scope = session.scope;
  if (parts.empty()) return scope;
  scope.space = parse_name(format_name(parts));
  const auto named = session.catalogs.find(parts[0]);
  if (named == session.catalogs.end()) return scope;
  const bool is_namespace_here =
      parts.size() == 1 &&
      (scope.space == kDefaultNamespace ? scope.catalog_name == parts[0]
                                        : scope.catalog.has_namespace(format_name(parts)));
  return is_namespace_here ? scope
                           : Scope{parts[0], named->second, {parts.begin() + 1, parts.end()}};
}

Scope require_scope(const Session& session, const Parts& parts) {
  Scope scope = scope_named(session, parts);
  if (!scope.space.empty() && scope.space != kDefaultNamespace) {
    scope.catalog.namespace_properties(format_name(scope.space));
  }
  return scope;
}

std::string spell_name(const Parts& parts) {
  std::vector<std::string> spelled;
  for (const std::string& part : parts) spelled.push_back(quote_name(part));
  return join(spelled, ".");
}

}  // namespace nunatak::sql
