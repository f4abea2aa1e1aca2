// Each kind of statement is one function. It reads the rest of its text, calls end(), and only then
// acts.
#pragma once

#include "sql/session/binder.h"

namespace nunatak::sql {

struct Statement {
  // Throws unless the statement is over and has as many parameters as it was given.
  void end();
  // For what a catalog cannot undo.
  void refuse_in_transaction(std::string_view what) const;
  Found table_named(const Name& name) {
    return binder.at(name.offset, [&] { return require_table(session, name.parts); });
  }

  Session& session;
  Parser& parser;
  Binder binder;
  size_t parameters_given = 0;
  bool is_alone = false;  // No other statement may follow it.

  Tokens with;  // The WITH clause in front of a change to rows.
  bool only_explain = false;
  ParameterRows* all_rows = nullptr;  // If it is to be run for each of several.
};

// The table, or the branch of one, that a statement changes.
struct Target {
  Target(Statement& statement, const Name& name);

  Found found;
  Transaction& transaction;
  WriteOptions options;
};

// For a check: a snapshot in place of a write, for later statements to tag or to read.
void add_empty_snapshot(Transaction& transaction, const std::string& branch = kMainBranch);

using RowList = std::vector<Value::List>;
// `columns` is as Schema::parse reads it.
SqlResult rows_result(std::string_view columns, const RowList& rows);
SqlResult plan_result(const std::string& plan);
SqlResult said(std::string message);
SqlResult changed_rows(int64_t inserted, int64_t updated, int64_t deleted);

// A query's rows with the given columns, which are converted by position. A check gets none.
ArrowStream rows_for_columns(Statement& statement, const Tokens& query, const Fields& columns);
// A query for what one row of VALUES gives with all the statement's rows of parameters, which it
// uses up. Empty unless each cell is a parameter or a plain constant.
Tokens values_for_all_rows(Statement& statement, const std::vector<TokenSpan>& cells,
                           const Fields& columns, spark::Storing how);
// name type [NOT NULL] [DEFAULT value] [COMMENT 'text'], after the name.
struct ColumnDefinition {
  static ColumnDefinition take(Parser& parser, std::string name);
  Value evaluate_default(Binder& binder) const;

  Field field;
  Tokens default_value;
};

// [IF EXISTS] (key, ...)
std::vector<std::string> take_unset_keys(Parser& parser);

SqlResult run_insert(Statement& statement);
SqlResult run_delete(Statement& statement);
SqlResult run_truncate(Statement& statement);
SqlResult run_update(Statement& statement);
SqlResult run_merge(Statement& statement);

enum class Existing { kFail, kReplace, kMustExist };
SqlResult run_create_table(Statement& statement, Existing existing, bool is_temporary);
SqlResult run_create_macro(Statement& statement, Existing existing);
SqlResult run_drop_macro(Statement& statement);
SqlResult run_comment(Statement& statement);
SqlResult run_copy(Statement& statement);
SqlResult run_alter_table(Statement& statement);
SqlResult run_alter_refs(Statement& statement, const Name& name);
SqlResult run_drop(Statement& statement, bool is_view);
SqlResult run_restore(Statement& statement);
SqlResult run_rename(Statement& statement, const Name& name, bool is_view);

SqlResult run_create_view(Statement& statement, Existing existing, bool is_temporary);
SqlResult run_alter_view(Statement& statement);
// Applies `change` to the newest version, now or with the transaction. A view that is absent has no
// versions.
void change_view(Session& session, const FullName& name,
                 const std::function<ViewMetadata(ViewMetadata)>& change);
// After USING.
TemporaryView take_view_of_files(Statement& statement, const Tokens& columns);
// Empty, with nothing taken, unless it is one that only Spark's dialect has.
std::optional<SqlResult> run_spark_statement(Statement& statement);

SqlResult run_create_namespace(Statement& statement);
SqlResult run_alter_namespace(Statement& statement);
// Gives its name.
std::string change_namespace(Statement& statement, const Name& name, const Properties& set,
                             const std::vector<std::string>& unset);
SqlResult run_drop_namespace(Statement& statement);
SqlResult run_use(Statement& statement);
// Empty, with nothing taken, unless it is about a branch or a tag of a whole catalog.
std::optional<SqlResult> run_reference_statement(Statement& statement);
SqlResult run_attach(Statement& statement);
SqlResult run_set(Statement& statement, bool is_reset);

SqlResult run_show(Statement& statement);
SqlResult run_describe(Statement& statement);
SqlResult run_call(Statement& statement);

Tokens select_all(const Name& name);
// The statement that would create it.
std::string definition_of(const Found& found, Quoting quoting);
// With SQL's names, such as BIGINT.
std::string spell_type(const Type& type, Quoting quoting);

}  // namespace nunatak::sql
