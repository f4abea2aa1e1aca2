// Turns the queries and expressions of one statement into the engine's, and runs them.
#pragma once

#include "sql/session/names.h"
#include "sql/session/naming/qualified_columns.h"
#include "sql/syntax/parser.h"

namespace nunatak::sql {

// VERSION AS OF or TIMESTAMP AS OF, and its expression.
struct TimeTravel {
  bool by_time = false;
  Tokens expression;
};

// A call's arguments, by position and then by name (a => 1), for parameters that are described as
// Schema::parse reads them. Those that are not null must be given.
class Arguments {
 public:
  const Value& operator[](std::string_view name) const;
  std::optional<int64_t> integer(std::string_view name) const;
  std::optional<int64_t> milliseconds(std::string_view name) const;  // Of a timestamp.
  std::string text(std::string_view name) const;                     // Empty for null.
  Parts table_name() const;                                          // The argument `table`.
  bool flag(std::string_view name, bool fallback = false) const;
  std::vector<std::string> texts(std::string_view name) const;
  Properties map(std::string_view name) const;

  std::map<std::string, Value, std::less<>> values;
};

class Binder {
 public:
  Binder(Session& session, const Lexer& script, std::vector<Literal> parameters)
      : session_(session), scope_(&session.scope), text_(&script) {
    query_.parameters = std::move(parameters);
  }

  // Of the text at hand: the script, or a view's.
  bool is_spark() const { return text_->quoting() == Quoting::kSpark; }

  QueryRows run(TokenSpan query);
  Fields describe(TokenSpan query, bool is_foreign_view = false);
  // Refuses the types of Spark's that no column can have, and that a query gives as text.
  Fields describe_for_table(TokenSpan query);
  std::string explain(TokenSpan query, bool analyze);
  // `source` has an alias. Empty unless one of our filters means exactly what the condition does.
  std::optional<Expression> exact_filter(TokenSpan source, TokenSpan condition);
  bool is_constant(TokenSpan expression);  // Unlike now() and random().
  Literal evaluate(TokenSpan expression);
  spark::Variable evaluate_in_spark(TokenSpan query);
  Value evaluate_as(TokenSpan expression, const Field& field);
  Arguments evaluate_arguments(TokenSpan arguments, std::string_view callee,
                               std::string_view parameters);

  // The expression, converted for the field. A value that does not fit is an error, unless it is
  // stored by a cast. Only Spark's dialect tells the other ways apart.
  Tokens stored(TokenSpan expression, const Field& field,
                spark::Storing how = spark::Storing::kByName);
  Tokens constant(const Type& type, const Value& value);
  ScanOptions version_of(const Table& table, const std::optional<TimeTravel>& when);

  // What a FROM clause calls the relation. `written` is how columns may be qualified.
  Tokens source(std::shared_ptr<const Relation> relation, const Parts& written);

  // Queries are from now on the definition of this view, which they may not come back to.
  void begin_stored_view(const FullName& name) {
    open_views_.emplace_back(&name.backend(), name.to_string());
    stored_scope_ = session_.scope;
    stored_scope_->is_stored = true;
    scope_ = &*stored_scope_;
  }
  // Throws what a call of the session's macro would, whatever its arguments.
  void check_macro(const std::string& name);

  // Runs `body`, naming the line and column of `offset` in what it throws.
  template <typename Body>
  auto at(size_t offset, Body&& body) const -> decltype(body()) {
    try {
      return body();
    } catch (const Error& error) {
      rethrow_placed(error, offset);
    }
  }

  // For the walk over a query's FROM clauses. Each gives what the clause calls it.
  Tokens source_named(const Name& name, const std::optional<TimeTravel>& when);
  Tokens source_of_file(const std::string& path, const std::string& format = "");
  std::optional<Tokens> source_called(const Name& function, TokenSpan arguments);

 private:
  friend class SparkHost;

  [[noreturn]] void rethrow_placed(const Error& error, size_t offset) const;
  bool is_in_stored_view() const;
  Rendered translate(TokenSpan query);
  spark::Translated translate_spark(TokenSpan query, bool for_user);
  template <typename Use>
  auto with_query(TokenSpan query, Use&& use);
  Tokens add_source(Query::Source source, const std::string& alias);
  Tokens new_source_named(const Name& name, const std::optional<TimeTravel>& when);
  void note_written(const Parts& written, const Tokens& source, bool has_alias);
  void add_macro(const std::string& name);

  std::shared_ptr<const Relation> relation_of(const Found& found,
                                              const std::optional<TimeTravel>& when);
  // Two catalogs may have one name, so only their backends tell them apart.
  using ViewId = std::pair<const CatalogBackend*, std::string>;  // No backend for a temporary one.
  using Wrap = std::function<Tokens(const Tokens& subquery)>;
  // The text of a view's query, read in its own scope, and then put inside `wrap`.
  std::string expand(const ViewId& view, const std::string& title, const std::string& sql,
                     Quoting quoting, const Scope& scope, const Wrap& wrap);
  std::string expand_view(const Found& found);
  std::string expand_temporary(const std::string& name, const TemporaryView& view);

  Session& session_;
  const Scope* scope_;
  const Lexer* text_;  // What offsets are in: the script, or a view's SQL.
  Query query_;
  std::optional<Scope> stored_scope_;
  std::vector<WrittenTable> written_names_;
  // So that DuckDB sees a table named twice as one. The key is all that a name's meaning hangs on:
  // the scope's catalog, whether it stands in a stored view, and the scope and name as text.
  std::map<std::tuple<const CatalogBackend*, bool, std::string>, Tokens> known_sources_;
  std::vector<ViewId> open_views_;
  std::map<std::string, spark::Translated> spark_views_;  // By the text of their source.
};

// Replaces the names of tables and views in the query's FROM clauses.
Tokens bind_tables(Binder& binder, TokenSpan query);

}  // namespace nunatak::sql
