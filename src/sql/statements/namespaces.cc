#include "kernel/base/text.h"
#include "kernel/catalog/dropped_tables.h"
#include "kernel/io/path.h"
#include "sql/statements/statement.h"

namespace nunatak::sql {
namespace {

struct NamedSpace {
  NamedSpace(Statement& statement, const Name& given)
      : scope(scope_named(statement.session, given.parts)) {
    statement.refuse_in_transaction("a change to a namespace");
    // A lone name is a namespace here, even if a catalog has it too.
    if (scope.space.empty()) scope = {"", statement.session.scope.catalog, given.parts};
    name = format_name(scope.space);
  }

  Scope scope;
  std::string name;
};

bool accept_properties(Parser& parser) { return parser.accept_any({"properties", "dbproperties"}); }

void drop_contents(const Catalog& catalog, const Namespace& space) {
  for (const std::string& inner : catalog.list_namespaces(format_name(space))) {
    drop_contents(catalog, parse_name(inner));
    if (catalog.has_namespace(inner)) catalog.drop_namespace(inner);
  }
  NameStore& names = catalog.impl().backend->names();
  for (const std::string& name : names.views(space)) names.drop_table({space, name, true});
  for (const std::string& name : names.tables(space))
    drop_restorably(*catalog.impl().backend, *catalog.impl().context.runtime, {space, name});
}

}  // namespace

SqlResult run_create_namespace(Statement& statement) {
  Parser& parser = statement.parser;
  const bool if_absent = parser.accept_phrase("if not exists");
  const Name given = parser.take_dotted_name();
  Properties properties;
  while (!parser.at_statement_end()) {
    if (parser.accept("comment")) {
      properties["comment"] = parser.take_string();
    } else if (parser.accept("location")) {
      properties["location"] = absolute_location(parser.take_string());
    } else {
      if (!parser.accept("with") || !accept_properties(parser))
        parser.fail_expected("COMMENT, LOCATION or WITH PROPERTIES");
      properties.merge(parser.take_properties());
    }
  }
  statement.end();
  const NamedSpace space(statement, given);
  try {
    space.scope.catalog.create_namespace(space.name, properties);
  } catch (const Error& error) {
    if (!if_absent || error.code() != kAlreadyExists) throw;
    return said(space.name + " exists already");
  }
  return said("Created namespace " + space.name);
}

SqlResult run_alter_namespace(Statement& statement) {
  Parser& parser = statement.parser;
  const Name given = parser.take_dotted_name();
  Properties set;
  std::vector<std::string> unset;
  if (parser.accept_phrase("set location")) {
    set["location"] = absolute_location(parser.take_string());
  } else {
    const bool sets = parser.accept("set");
    if ((!sets && !parser.accept("unset")) || !accept_properties(parser)) {
      parser.fail_expected("SET PROPERTIES, UNSET PROPERTIES or SET LOCATION");
    }
    if (sets) set = parser.take_properties();
    if (!sets) unset = take_unset_keys(parser);
  }
  statement.end();
  return said("Altered namespace " + change_namespace(statement, given, set, unset));
}

std::string change_namespace(Statement& statement, const Name& name, const Properties& set,
                             const std::vector<std::string>& unset) {
  const NamedSpace space(statement, name);
  space.scope.catalog.update_namespace(space.name, set, unset);
  return space.name;
}

SqlResult run_drop_namespace(Statement& statement) {
  Parser& parser = statement.parser;
  const bool if_exists = parser.accept_phrase("if exists");
  const Name given = parser.take_dotted_name();
  const bool cascades = !parser.accept("restrict") && parser.accept("cascade");
  statement.end();
  const NamedSpace space(statement, given);
  const Catalog& catalog = space.scope.catalog;
  if (if_exists && !catalog.has_namespace(space.name)) return said(space.name + " does not exist");
  if (cascades) drop_contents(catalog, space.scope.space);
  // One that only its contents implied has gone with them.
  if (!cascades || catalog.has_namespace(space.name)) catalog.drop_namespace(space.name);
  return said("Dropped namespace " + space.name);
}

}  // namespace nunatak::sql
