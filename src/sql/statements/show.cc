// SHOW and DESCRIBE, with the columns that Spark gives them.

#include "kernel/base/text.h"
#include "kernel/expr/predicate.h"
#include "kernel/metadata/evolution.h"
#include "kernel/retention/load_record.h"
#include "sql/dialects/dialects.h"
#include "sql/statements/statement.h"

namespace nunatak::sql {
namespace {

// [IN namespace] [LIKE 'a*|b*']
class Listing {
 public:
  explicit Listing(Statement& statement) {
    Parser& parser = statement.parser;
    if (parser.accept_any({"in", "from"})) parent = parser.take_path();
    if (parser.accept("like") || parser.peek().kind == Token::Kind::kString) {
      pattern_ = to_lower(parser.take_string());
      std::ranges::replace(pattern_, '*', '%');
    }
    statement.end();
  }

  bool shows(const std::string& name) const {
    return std::ranges::any_of(split(pattern_, '|'), [&](const std::string& one) {
      return matches_like(to_lower(name), one);
    });
  }

  Parts parent;

 private:
  std::string pattern_ = "%";
};

SqlResult show_namespaces(Statement& statement) {
  const Listing listing(statement);
  const Session& session = statement.session;
  Scope scope = scope_named(session, listing.parent);
  if (listing.parent.empty() ||
      (scope.space == kDefaultNamespace && !scope.catalog.has_namespace("default"))) {
    scope.space.clear();
  }
  RowList rows;
  for (const std::string& name : scope.catalog.list_namespaces(format_name(scope.space))) {
    if (listing.shows(name)) rows.push_back({name});
  }
  return rows_result("namespace string", rows);
}

SqlResult show_contents(Statement& statement, bool views) {
  const Listing listing(statement);
  const Session& session = statement.session;
  const Scope scope = require_scope(session, listing.parent);
  NameStore& store = scope.catalog.impl().backend->names();
  std::vector<Namespace> spaces =
      scope.space.empty() ? store.namespaces() : std::vector<Namespace>{scope.space};
  std::ranges::sort(spaces);
  RowList rows;
  for (const Namespace& space : spaces) {
    for (const std::string& name : session.workspace.names_in(scope.catalog, space, views)) {
      if (listing.shows(name)) rows.push_back({format_name(space), name, false});
    }
  }
  for (const std::string& name :
       session.workspace.names_in(session.temporary, kTemporaryNamespace, views)) {
    if (listing.shows(name)) rows.push_back({"", name, true});
  }
  for (const auto& [name, view] : session.temporary_views) {
    if (views && listing.shows(name)) rows.push_back({"", name, true});
  }
  return rows_result(
      str("namespace string, {} string, isTemporary boolean", views ? "viewName" : "tableName"),
      rows);
}

Found object_named(Statement& statement, const Name& name) {
  return statement.binder.at(name.offset, [&] {
    return require_object(statement.session, statement.session.scope, name.parts);
  });
}

Properties properties_of(const Found& found) {
  if (found.view) return found.view->metadata.properties;
  const Table& table = found.table.value();
  Properties properties = without_copies_of_runs(table.properties());
  const auto current = table.current_snapshot();
  properties["current-snapshot-id"] = current ? std::to_string(current->id) : "none";
  properties["format-version"] = std::to_string(table.format_version());
  return properties;
}

SqlResult show_properties(Statement& statement) {
  Parser& parser = statement.parser;
  const Name name = parser.take_dotted_name();
  std::optional<std::string> wanted;
  if (parser.accept("(")) {
    wanted = parser.take_key();
    parser.expect(")");
  }
  statement.end();
  RowList rows;
  for (const auto& [key, value] : properties_of(object_named(statement, name))) {
    if (!wanted || key == wanted) rows.push_back({key, value});
  }
  return rows_result("key string, value string", rows);
}

// Stored columns have their comments and exact types, and need no query.
Fields columns_named(Statement& statement, const Name& name, std::optional<Found>& found) {
  Session& session = statement.session;
  const bool is_stored =
      name.parts.size() > 1
          ? !equals_ignoring_case(name.parts[name.parts.size() - 2], "information_schema")
          : !session.temporary_views.contains(to_lower(name.parts[0]));
  if (is_stored) {
    found = object_named(statement, name);
    if (found->view) return found->view->metadata.schema().fields;
    if (found->suffix.empty()) return found->table.value().schema().fields;
  }
  found.reset();
  return statement.binder.describe(select_all(name));
}

void add_section(RowList& rows, const char* title,
                 const std::vector<std::pair<std::string, std::string>>& lines) {
  if (lines.empty()) return;
  rows.push_back({"", "", ""});
  rows.push_back({title, "", ""});
  for (const auto& [name, text] : lines) rows.push_back({name, text, ""});
}

void add_details(RowList& rows, const Found& found) {
  std::vector<std::pair<std::string, std::string>> lines{{"Name", found.name.to_string()}};
  if (found.view) {
    const ViewMetadata& view = found.view->metadata;
    lines.emplace_back("Location", view.location);
    lines.emplace_back("Version", std::to_string(view.current_version_id));
    for (const ViewText& text : view.version().texts)
      lines.emplace_back(str("SQL ({})", text.dialect), text.sql);
  } else {
    const Table& table = found.table.value();
    lines.emplace_back("Location", table.location());
    lines.emplace_back("Sort Order", describe_sort_order(table.schema(), table.sort_order()));
  }
  add_section(rows, found.view ? "# Detailed View Information" : "# Detailed Table Information",
              lines);
  const Properties properties = properties_of(found);
  add_section(rows, "# Properties", {properties.begin(), properties.end()});
}

SqlResult describe_namespace(Statement& statement) {
  statement.parser.accept("extended");
  const Name name = statement.parser.take_dotted_name();
  statement.end();
  const Scope scope = scope_named(statement.session, name.parts);
  RowList rows{{"Catalog Name", scope.catalog_name}, {"Namespace Name", format_name(scope.space)}};
  for (const auto& [key, value] : scope.catalog.namespace_properties(format_name(scope.space)))
    rows.push_back({key, value});
  return rows_result("info_name string, info_value string", rows);
}

}  // namespace

Tokens select_all(const Name& name) {
  std::vector<Tokens> parts;
  for (const std::string& part : name.parts) parts.push_back(name_token(part));
  parts[0][0].offset = name.offset;
  return sql("SELECT * FROM") + joined(parts, ".");
}

SqlResult run_show(Statement& statement) {
  Parser& parser = statement.parser;
  const Session& session = statement.session;
  if (parser.accept_any({"namespaces", "databases", "schemas"})) return show_namespaces(statement);
  if (parser.accept("tables")) return show_contents(statement, false);
  if (parser.accept("views")) return show_contents(statement, true);
  if (parser.accept("tblproperties")) return show_properties(statement);
  RowList rows;
  if (parser.accept("catalogs")) {
    const Listing listing(statement);
    for (const auto& [name, catalog] : session.catalogs) {
      if (listing.shows(name)) rows.push_back({name});
    }
    return rows_result("catalog string", rows);
  }
  if (parser.accept_phrase("current namespace")) {
    statement.end();
    return rows_result("catalog string, namespace string",
                       {{session.scope.catalog_name, format_name(session.scope.space)}});
  }
  const bool shows_columns =
      parser.accept_phrase("columns in") || parser.accept_phrase("columns from");
  if (!shows_columns && !parser.accept_phrase("create table") &&
      !parser.accept_phrase("create view")) {
    parser.fail_expected(
        "CATALOGS, NAMESPACES, TABLES, VIEWS, COLUMNS, TBLPROPERTIES, CREATE TABLE or CURRENT "
        "NAMESPACE");
  }
  const Name name = parser.take_dotted_name();
  statement.end();
  if (!shows_columns)
    return rows_result("createtab_stmt string not null",
                       {{definition_of(object_named(statement, name), parser.quoting())}});
  std::optional<Found> found;
  for (const Field& field : columns_named(statement, name, found)) rows.push_back({field.name});
  return rows_result("col_name string", rows);
}

SqlResult run_describe(Statement& statement) {
  Parser& parser = statement.parser;
  // A word is part of the name if nothing, or a dot, follows it.
  const auto accept = [&](Parser::Words words) {
    return parser.peek_second().is_name() && parser.accept_any(words);
  };
  if (accept({"namespace", "database", "schema"})) return describe_namespace(statement);
  accept({"table", "view", "query"});
  const bool is_extended = accept({"extended", "formatted"});
  const bool is_query =
      parser.at("(") || (starts_query(parser.peek()) && !parser.peek_second().is("."));
  const Tokens query = is_query ? parser.take_until({}, "a query") : Tokens();
  const Name name = is_query ? Name() : parser.take_dotted_name();
  statement.end();

  std::optional<Found> found;
  RowList rows;
  for (const Field& field :
       is_query ? statement.binder.describe(query) : columns_named(statement, name, found)) {
    const std::string type = statement.binder.is_spark()
                                 ? spark::DataType::of(field.type).to_string()
                                 : spell_type(field.type, Quoting::kStandard);
    rows.push_back({field.name, type, field.doc.empty() ? Value() : field.doc});
  }
  if (found && found->table) {
    std::vector<std::pair<std::string, std::string>> lines;
    for (const PartitionField& field : found->table->spec().fields) {
      const std::string term = describe_spec(found->table->schema(), {0, {field}});
      if (!term.empty()) lines.emplace_back(str("Part {}", lines.size()), term);
    }
    add_section(rows, "# Partitioning", lines);
  }
  if (found && is_extended) add_details(rows, *found);
  return rows_result("col_name string, data_type string, comment string", rows);
}

}  // namespace nunatak::sql
