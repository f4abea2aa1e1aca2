// CREATE MACRO and DROP MACRO. DuckDB expands them, and they last as long as the session.

#include "kernel/base/text.h"
#include "sql/statements/statement.h"

namespace nunatak::sql {

SqlResult run_create_macro(Statement& statement, Existing existing) {
  Parser& parser = statement.parser;
  Session& session = statement.session;
  if (statement.binder.is_spark())
    fail(kUnsupported, "Spark's dialect has no macros; write CREATE TEMPORARY FUNCTION");
  const bool if_absent = existing == Existing::kFail && parser.accept_phrase("if not exists");
  const std::string name = to_lower(parser.take_name());
  if (parser.at("."))
    parser.fail_at(parser.peek().offset, "a macro is temporary, so it has no namespace");
  Tokens head = in_parentheses(without_spark_spellings(parser.take_group())) + "AS";
  parser.expect("as");
  const bool gives_rows = parser.accept("table");
  const Tokens body =
      gives_rows ? parser.take_until({}, "a query") : parser.take_until({","}, "an expression");
  if (gives_rows) head += "TABLE";
  if (parser.has_seen_parameters())
    fail(kInvalidArgument, "a macro cannot use its statement's parameters");
  statement.end();

  const bool exists = session.macros.contains(name);
  if (exists && if_absent) return said(name + " exists already");
  if (exists && existing == Existing::kFail)
    fail(kAlreadyExists, "the macro {} already exists", excerpt(name));
  // It would also change what views, and the queries that statements make, mean.
  if (session.engine().has_function(name))
    fail(kAlreadyExists, "{} is a built-in function", excerpt(name));
  const auto before = session.macros;
  session.macros.insert_or_assign(
      name, Macro{render(head).text, text_of(body.front(), body.back()), session.scope});
  try {
    statement.binder.check_macro(name);
  } catch (const Error&) {
    session.macros = before;
    throw;
  }
  return said("Created temporary macro " + name);
}

SqlResult run_drop_macro(Statement& statement) {
  Parser& parser = statement.parser;
  parser.accept("table");
  const bool if_exists = parser.accept_phrase("if exists");
  const std::string name = to_lower(parser.take_name());
  statement.end();
  if (statement.session.macros.erase(name) > 0) return said("Dropped macro " + name);
  if (!if_exists) fail(kNotFound, "there is no macro {}", excerpt(name));
  return said(name + " does not exist");
}

}  // namespace nunatak::sql
