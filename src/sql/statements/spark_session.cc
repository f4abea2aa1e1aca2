// What only Spark's dialect has: variables, functions, views of files, and caching.

#include "kernel/base/text.h"
#include "sql/session/spark_host.h"
#include "sql/spark/binder/function.h"
#include "sql/statements/statement.h"

namespace nunatak::sql {
namespace {

spark::DataType take_type(Parser& parser, Parser::Words stops) {
  Tokens tokens;
  // Commas also lie inside < and >.
  for (int depth = 0; tokens.empty() || (depth > 0 && parser.accept(","));) {
    tokens += tokens.empty() ? "" : ",";
    tokens += parser.take_until(stops, "a type");
    depth = 0;
    for (const Token& token : tokens) depth += token.is("<") - token.is(">");
  }
  return spark::parse_schema(text_of(tokens.front(), tokens.back()));
}

std::string take_variable_name(Parser& parser) { return to_lower(parser.take_path().back()); }

spark::Variable evaluated(Statement& statement, const Tokens& value,
                          const std::optional<spark::DataType>& type) {
  const std::string spelling = type ? type->to_sql() : "";
  const Tokens query =
      sql("SELECT") + (type ? sql("CAST(") + value + "AS" + spark::tokens_of(spelling) + ")"
                            : in_parentheses(value));
  return statement.binder.evaluate_in_spark(query);
}

SqlResult run_declare(Statement& statement) {
  Parser& parser = statement.parser;
  const bool replaces = parser.accept_phrase("or replace");
  if (parser.peek_second().is_name()) parser.accept_any({"variable", "var"});
  const std::string name = take_variable_name(parser);
  const bool has_type = !parser.at_statement_end() && !parser.at("default") && !parser.at("=");
  const auto type = has_type ? std::optional(take_type(parser, {"default", "="})) : std::nullopt;
  if (!type && parser.at_statement_end()) parser.fail_expected("a type or a DEFAULT");
  const Tokens value =
      parser.accept_any({"default", "="}) ? parser.take_until({}, "a value") : sql("NULL");
  statement.end();
  if (!replaces && statement.session.declared.contains(name))
    fail(kAlreadyExists, "the variable {} already exists", excerpt(name));
  statement.session.declared[name] = evaluated(statement, value, type);
  return said("Declared " + name);
}

SqlResult run_set_variables(Statement& statement) {
  std::vector<std::pair<std::string, Tokens>> written;
  statement.parser.take_list([&] {
    std::string name = take_variable_name(statement.parser);
    statement.parser.expect("=");
    written.emplace_back(std::move(name), statement.parser.take_until({","}, "a value"));
  });
  statement.end();
  auto declared = statement.session.declared;
  for (const auto& [name, value] : written) {
    if (!declared.contains(name))
      fail(kNotFound, "there is no variable {}; DECLARE makes one", excerpt(name));
    declared[name] = evaluated(statement, value, declared[name].type);
  }
  statement.session.declared = std::move(declared);
  return said(str("Set {}", counted(std::ssize(written), "variable")));
}

SqlResult run_create_function(Statement& statement, bool replaces) {
  Parser& parser = statement.parser;
  const bool if_absent = parser.accept_phrase("if not exists");
  const std::string name = to_lower(parser.take_name());
  if (parser.at("as")) spark::refuse("a function written in Java");
  spark::SqlFunction function{spark::kStruct};
  parser.expect("(");
  for (bool has_more = !parser.at(")"); has_more; has_more = parser.accept(",")) {
    function.parameters.names.push_back(parser.take_name());
    function.parameters.items.push_back(take_type(parser, {",", "default", "comment"}));
    if (!function.defaults.empty() || parser.at("default")) {
      parser.expect("default");
      const Tokens value = parser.take_until({",", "comment"}, "a value");
      function.defaults.push_back(text_of(value.front(), value.back()));
    }
    if (parser.accept("comment")) parser.take_string();
  }
  parser.expect(")");
  if (parser.accept("returns")) {
    if (parser.at("table")) spark::refuse("a function that returns a table");
    function.result = take_type(
        parser, {"return", "language", "deterministic", "not", "comment", "contains", "reads"});
  }
  if (!parser.at("return")) parser.take_until({"return"}, "RETURN");
  parser.expect("return");
  const Tokens body = parser.take_until({}, "an expression");
  function.body = "(" + text_of(body.front(), body.back()) + "\n)";
  statement.end();

  auto& functions = statement.session.spark_functions;
  if (functions.contains(name) && if_absent) return said(name + " exists already");
  if (!replaces && (functions.contains(name) || !spark::functions_named(name).empty()))
    fail(kAlreadyExists, "the function {} already exists", excerpt(name));
  // A call of it shows now what is wrong with it.
  const auto before = functions;
  const std::vector<Tokens> nulls(function.parameters.names.size(), sql("NULL"));
  functions[name] = std::move(function);
  try {
    statement.binder.describe(sql("SELECT") + name_token(name) + in_parentheses(joined(nulls)));
  } catch (const Error&) {
    functions = before;
    throw;
  }
  return said("Created temporary function " + name);
}

template <typename Map>
SqlResult run_forget(Statement& statement, Map& all, std::string_view noun) {
  const bool if_exists = statement.parser.accept_phrase("if exists");
  const std::string name = take_variable_name(statement.parser);
  statement.end();
  if (all.erase(name) == 0 && !if_exists) fail(kNotFound, "there is no {} {}", noun, excerpt(name));
  return said(str("Dropped {} {}", noun, name));
}

// Nothing is cached between statements, and Spark's statistics would tune only its planner.
SqlResult run_advice(Statement& statement, bool names_table) {
  Parser& parser = statement.parser;
  const bool if_exists = parser.accept_phrase("if exists");
  const Name name = names_table ? parser.take_dotted_name() : Name();
  if (!parser.at_statement_end()) parser.take_until({}, "the end");
  statement.end();
  if (names_table && !if_exists) statement.binder.describe(select_all(name));
  return said("Nothing to do here");
}

SqlResult run_cache(Statement& statement) {
  Parser ahead = statement.parser;
  ahead.take_dotted_name();
  if (ahead.accept("options")) ahead.take_properties();
  if (ahead.at_statement_end()) return run_advice(statement, true);
  return run_create_view(statement, Existing::kFail, true);
}

}  // namespace

TemporaryView take_view_of_files(Statement& statement, const Tokens& columns) {
  Parser& parser = statement.parser;
  const std::string format = parser.take_name();
  const Properties options = parser.accept("options") ? parser.take_properties() : Properties();
  statement.end();
  if (!statement.binder.is_spark())
    fail(kUnsupported, "a view USING a format needs `dialect` spark; here, write AS FROM 'file'");
  const auto schema =
      columns.empty()
          ? std::nullopt
          : std::optional(spark::parse_schema(text_of(columns.front(), columns.back())));
  SparkHost host(statement.binder);
  TemporaryView view{spark::query_for_files(format, options, schema, host),
                     statement.session.scope,
                     {},
                     Quoting::kSpark};
  statement.binder.describe(spark::tokens_of(view.sql));
  return view;
}

std::optional<SqlResult> run_spark_statement(Statement& statement) {
  Parser& parser = statement.parser;
  Session& session = statement.session;
  const auto accept = [&](Parser::Words phrases) {
    return std::ranges::any_of(
        phrases, [&](std::string_view phrase) { return parser.accept_phrase(phrase); });
  };
  if (accept({"declare"})) return run_declare(statement);
  if (Parser ahead = parser;
      (ahead.accept_phrase("set variable") || ahead.accept_phrase("set var")) && ahead.at_name()) {
    parser = ahead;
    return run_set_variables(statement);
  }
  if (accept({"create temporary function"})) return run_create_function(statement, false);
  if (accept({"create or replace temporary function"})) return run_create_function(statement, true);
  if (accept({"create function", "create or replace function"}))
    spark::refuse("a function that is not TEMPORARY");
  if (accept({"create global", "create or replace global"}))
    spark::refuse("a GLOBAL TEMPORARY view");
  if (accept({"execute immediate"})) spark::refuse("EXECUTE IMMEDIATE");
  if (accept({"drop temporary function"}))
    return run_forget(statement, session.spark_functions, "function");
  if (accept({"drop temporary variable", "drop temporary var"}))
    return run_forget(statement, session.declared, "variable");
  if (accept({"cache table", "cache lazy table"})) return run_cache(statement);
  if (accept({"uncache table", "refresh table", "analyze table"}))
    return run_advice(statement, true);
  if (accept({"clear cache", "refresh"})) return run_advice(statement, false);
  if (!accept({"show functions"})) return std::nullopt;
  statement.end();
  RowList rows;
  for (const std::string& name : spark::function_names()) rows.push_back({name});
  for (const auto& [name, function] : session.spark_functions) rows.push_back({name});
  return rows_result("function string", rows);
}

}  // namespace nunatak::sql
