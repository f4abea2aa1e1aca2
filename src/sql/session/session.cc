// Picks the function for each statement, and commits after it.

#include "kernel/base/text.h"
#include "remote/connect/configuration.h"
#include "rows/arrow/arrow_types.h"
#include "sql/dialects/dialects.h"
#include "sql/session/configured_catalogs.h"
#include "sql/session/variables.h"
#include "sql/statements/statement.h"

namespace nunatak {
namespace sql {
namespace {

SqlResult run_query(Statement& statement, const Tokens& query) {
  statement.end();
  if (statement.only_explain) return plan_result(statement.binder.explain(query, false));
  QueryRows rows = statement.binder.run(query);
  auto arrow_schema = to_arrow(rows.fields);
  return {{std::move(rows.fields)}, export_stream({std::move(arrow_schema), std::move(rows.next)})};
}

// Only after all its CTEs is it known whether a WITH begins a query or a change.
Tokens take_with(Parser& parser) {
  Tokens with;
  while (parser.at(with.empty() ? "with" : ",")) {
    with += parser.take_until({"as"}, "a name");
    with += parser.take_until({"("}, "AS");
    with += in_parentheses(parser.take_group());
  }
  return with;
}

std::optional<SqlResult> run_on_rows(Statement& statement) {
  Parser& parser = statement.parser;
  statement.with = take_with(parser);
  if (parser.accept("insert")) return run_insert(statement);
  if (parser.accept("delete")) return run_delete(statement);
  if (parser.accept("update")) return run_update(statement);
  if (parser.accept("merge")) return run_merge(statement);
  if (statement.with.empty() && !starts_query(parser.peek()) && !parser.at("("))
    return std::nullopt;
  return run_query(statement, statement.with + parser.take_until({}, "a query"));
}

SqlResult run_explain(Statement& statement) {
  Parser& parser = statement.parser;
  if (parser.accept_any({"analyze", "analyse"})) {
    if (!starts_query(parser.peek())) parser.fail_expected("a query");
    const Tokens query = parser.take_until({}, "a query");
    statement.end();
    return plan_result(statement.binder.explain(query, !statement.session.is_checking));
  }
  parser.accept_any({"extended", "formatted"});
  statement.only_explain = true;
  if (auto plan = run_on_rows(statement)) return std::move(*plan);
  parser.fail_expected("a query, INSERT, UPDATE, DELETE or MERGE");
}

bool accept_namespace(Parser& parser) {
  return parser.accept_any({"namespace", "schema", "database"});
}

SqlResult run_create(Statement& statement) {
  Parser& parser = statement.parser;
  const Existing existing =
      parser.accept_phrase("or replace") ? Existing::kReplace : Existing::kFail;
  const bool is_temporary = parser.accept_any({"temporary", "temp"});
  if (parser.accept("view")) return run_create_view(statement, existing, is_temporary);
  if (parser.accept("table")) return run_create_table(statement, existing, is_temporary);
  if (parser.accept_any({"macro", "function"})) return run_create_macro(statement, existing);
  if (is_temporary) parser.fail_expected("TABLE, VIEW or MACRO");
  if (existing == Existing::kFail && accept_namespace(parser))
    return run_create_namespace(statement);
  parser.fail_expected("TABLE, VIEW, NAMESPACE or MACRO");
}

SqlResult run_alter_or_drop(Statement& statement, bool is_drop) {
  Parser& parser = statement.parser;
  if (parser.accept("table"))
    return is_drop ? run_drop(statement, false) : run_alter_table(statement);
  if (parser.accept("view")) return is_drop ? run_drop(statement, true) : run_alter_view(statement);
  if (is_drop && parser.accept_any({"macro", "function"})) return run_drop_macro(statement);
  if (!accept_namespace(parser)) parser.fail_expected("TABLE, VIEW or NAMESPACE");
  return is_drop ? run_drop_namespace(statement) : run_alter_namespace(statement);
}

enum class Step { kBegin, kCommit, kRollback };

SqlResult run_transaction_step(Statement& statement, Step step) {
  statement.parser.accept_any({"transaction", "work"});
  statement.end();
  Session& session = statement.session;
  if (session.in_transaction == (step == Step::kBegin)) {
    fail(kInvalidArgument, "{} transaction is open", session.in_transaction ? "a" : "no");
  }
  // With no transaction open, the workspace is committed after each statement: after this one too.
  session.in_transaction = step == Step::kBegin;
  if (step == Step::kRollback) session.workspace.clear();
  return said(step == Step::kBegin    ? "Began a transaction"
              : step == Step::kCommit ? "Committed"
                                      : "Rolled back");
}

SqlResult dispatch(Statement& statement) {
  Parser& parser = statement.parser;
  if (auto result = run_reference_statement(statement)) return std::move(*result);
  if (auto result = run_on_rows(statement)) return std::move(*result);
  if (auto result = statement.binder.is_spark() ? run_spark_statement(statement) : std::nullopt)
    return std::move(*result);
  if (parser.accept("explain")) return run_explain(statement);
  if (parser.accept("create")) return run_create(statement);
  if (parser.accept_phrase("replace table"))
    return run_create_table(statement, Existing::kMustExist, false);
  if (parser.accept("alter")) return run_alter_or_drop(statement, false);
  if (parser.accept("drop")) return run_alter_or_drop(statement, true);
  if (parser.accept("truncate")) return run_truncate(statement);
  if (parser.accept("restore")) return run_restore(statement);
  if (parser.accept_phrase("comment on")) return run_comment(statement);
  if (parser.accept("copy")) return run_copy(statement);
  if (parser.accept("show")) return run_show(statement);
  if (parser.accept_any({"describe", "desc"})) return run_describe(statement);
  if (parser.accept("call")) return run_call(statement);
  if (parser.accept("use")) return run_use(statement);
  if (parser.accept("attach")) return run_attach(statement);
  if (parser.accept("set")) return run_set(statement, false);
  if (parser.accept("reset")) return run_set(statement, true);
  if (parser.accept_any({"begin", "start"})) return run_transaction_step(statement, Step::kBegin);
  if (parser.accept("commit")) return run_transaction_step(statement, Step::kCommit);
  if (parser.accept("rollback")) return run_transaction_step(statement, Step::kRollback);
  if (parser.accept_phrase("refresh table")) {  // Every statement reads the catalog anew.
    const Name name = parser.take_dotted_name();
    statement.end();
    return said("Refreshed " + statement.table_named(name).name.to_string());
  }
  if (is_any(parser.peek(), {"install", "load", "pragma"}))
    parser.fail_at(parser.peek().offset,
                   "Nunatak has no extensions or pragmas. To read a file, select from it, as in "
                   "FROM 'data.csv'");
  parser.fail_expected("a statement, such as SELECT, INSERT, MERGE, CREATE, ALTER, SHOW or CALL");
}

void read_through(SqlResult result) {
  if (result.has_rows()) count_rows(import_stream(std::move(result.rows)).next);
}

struct Given {
  std::vector<Literal> parameters;
  bool is_alone = false;
  const std::vector<std::string>* names = nullptr;  // Of the parameters, if they have any.
  ParameterRows* all_rows = nullptr;
};

SqlResult run_once(Session& session, Parser& parser, const Given& given) {
  Statement statement{session,
                      parser,
                      {session, parser, given.parameters},
                      given.parameters.size(),
                      given.is_alone};
  statement.only_explain = session.is_checking;
  statement.all_rows = given.all_rows;
  parser.name_parameters(given.names);
  session.runtime->check_interrupt();
  attach_configured_catalogs(session, parser);
  return dispatch(statement);
}

// After a conflict only the changed table is read anew.
SqlResult run_and_commit(Session& session, Parser& parser, const Given& given) {
  const Parser start = parser;
  Workspace& workspace = session.workspace;
  SqlResult result;
  Redo redo;
  if (!session.autocommit && !is_any(parser.peek(), {"begin", "start"}))
    session.in_transaction = true;
  if (!session.in_transaction) workspace.redo = &redo;
  redo.run([&] {
    if (redo.newest()) {
      session.kept->check_files();
      workspace.forget_changed_tables();
      parser = start;
    }
    result = run_once(session, parser, given);
    if (!session.in_transaction) workspace.commit();
  });
  return result;
}

void run_one(Session& session, Parser& parser, const Given& given,
             const std::function<void(SqlResult)>& visit) {
  Binder(session, parser, {}).at(parser.peek().offset, [&] {
    const auto end_statement = [&] {
      session.kept->clear();
      session.workspace.redo = nullptr;
      if (!session.in_transaction) session.workspace.clear();
    };
    SqlResult result;
    try {
      result = run_and_commit(session, parser, given);
    } catch (...) {
      end_statement();
      throw;
    }
    end_statement();
    visit(std::move(result));
  });
}

void run_next(Session& session, Parser& script, const Given& given,
              const std::function<void(SqlResult)>& visit) {
  const auto visit_in_dialect = [&](SqlResult result) {
    script.set_quoting(session.quoting());
    visit ? visit(std::move(result)) : read_through(std::move(result));
  };
  const auto text = take_with_variables(session, script);
  if (!text) return run_one(session, script, given, visit_in_dialect);
  if (given.is_alone) Statement{session, script, {session, script, {}}, 0, true}.end();
  Parser parser(*text, {}, script.quoting());
  run_one(session, parser, {given.parameters, true, given.names, given.all_rows}, visit_in_dialect);
}

Parser parser_for(const Session& session, std::string_view script) {
  Parser parser(script, {}, session.quoting());
  if (session.settings.dialect.empty()) refuse_mixed_script(parser);
  return parser;
}

void run_each(Session& session, Parser& script, const std::function<void(SqlResult)>& visit) {
  while (!script.at_end()) {
    if (!script.accept(";")) run_next(session, script, {}, visit);
  }
}

SqlResult run_alone(Session& session, std::string_view statement, const Given& given) {
  Parser parser = parser_for(session, statement);
  SqlResult result;
  run_next(session, parser, given, [&](SqlResult own) { result = std::move(own); });
  return result;
}

}  // namespace

void run_next_statement(Session& session, Parser& script) {
  run_next(session, script, {}, [](SqlResult) {});
}

SqlResult execute_row(Session& session, std::string_view statement, ParameterRows& all,
                      size_t row) {
  return run_alone(session, statement,
                   {all.rows.at(row), true, all.names.empty() ? nullptr : &all.names,
                    row == 0 && all.rows.size() > 1 ? &all : nullptr});
}

SqlDialect parse_dialect(std::string_view name) {
  if (equals_ignoring_case(name, "spark")) return SqlDialect::kSpark;
  if (!equals_ignoring_case(name, kOwnDialect))
    fail(kInvalidArgument, "there is no dialect {}; there are nunatak and spark", excerpt(name));
  return SqlDialect::kNunatak;
}

SqlResult last_result_of(Session& session, std::string_view script) {
  Parser parser = parser_for(session, script);
  SqlResult last;
  run_each(session, parser, [&](SqlResult result) {
    while (parser.accept(";")) {
    }
    if (!parser.at_end()) return read_through(std::move(result));
    last = std::move(result);
  });
  return last;
}

}  // namespace sql

SqlEngine& SqlSession::Impl::engine() {
  if (engine_) return *engine_;
  return engine_.emplace(runtime, io_, kept);
}

void SqlSession::Impl::end_unused_transaction() {
  if (autocommit || !in_transaction || !workspace.is_unchanged()) return;
  in_transaction = false;
  workspace.clear();
}

void SqlSession::Impl::attach(const std::string& name, const Catalog& catalog) {
  if (!catalogs.emplace(name, is_checking ? sql::make_scratch_copy(catalog) : catalog).second) {
    fail(kAlreadyExists, "a catalog is already attached as {}", excerpt(name));
  }
}

void SqlSession::Impl::connect_and_attach(const std::string& name, const ConnectOptions& options) {
  attach(name, connect_within(runtime, options));
}

SqlSession::SqlSession(const Catalog& catalog, const SqlOptions& options)
    : impl_(std::make_unique<Impl>(catalog)) {
  std::optional<SqlDialect> dialect = options.dialect;
  const std::string configured = dialect ? "" : Configuration::read().sql_dialect;
  if (!configured.empty()) dialect = sql::parse_dialect(configured);
  if (dialect)
    impl_->first_settings.dialect =
        dialect == SqlDialect::kSpark ? sql::kSparkDialect : sql::kOwnDialect;
  impl_->settings = impl_->first_settings;
  impl_->variables = options.variables;
}

SqlSession::SqlSession(SqlSession&&) noexcept = default;
SqlSession& SqlSession::operator=(SqlSession&&) noexcept = default;
SqlSession::~SqlSession() = default;

void SqlSession::attach(const std::string& name, const Catalog& catalog) {
  impl_->attach(name, catalog);
}

bool SqlSession::in_transaction() const { return impl_->in_transaction; }

SqlResult SqlSession::execute(std::string_view statement, const std::vector<Literal>& parameters) {
  return sql::run_alone(*impl_, statement, {parameters, true});
}

SqlResult SqlSession::execute_named(std::string_view statement,
                                    const std::map<std::string, Literal>& parameters) {
  std::vector<std::string> names;
  std::vector<Literal> values;
  for (const auto& [name, value] : parameters) {
    names.push_back(name);
    values.push_back(value);
  }
  return sql::run_alone(*impl_, statement, {std::move(values), true, &names});
}

void SqlSession::run_script(std::string_view script, const std::function<void(SqlResult)>& visit) {
  sql::Parser parser = sql::parser_for(*impl_, script);
  sql::run_each(*impl_, parser, visit);
}

}  // namespace nunatak
