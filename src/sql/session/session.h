// What lasts from one statement to the next.
#pragma once

#include "nunatak/sql.h"
#include "sql/duckdb/sql_engine.h"
#include "sql/session/frame.h"
#include "sql/session/kept_sources.h"
#include "sql/session/scratch/scratch_catalog.h"
#include "sql/session/workspace.h"
#include "sql/spark/binder/host.h"
#include "sql/syntax/parser.h"

namespace nunatak {
namespace sql {

// A namespace, or with none a whole catalog. Names that lack their first parts are read in one.
struct Scope {
  std::string catalog_name;
  Catalog catalog;
  Namespace space;
  bool is_stored = false;  // It outlives the session, so it has no temporary tables.
};

// A view of this session only.
struct TemporaryView {
  std::string sql;
  Scope scope;
  std::vector<std::string> column_names;  // Those of the query if empty.
  Quoting quoting = Quoting::kStandard;   // Which also says its dialect.
  std::string time_zone;                  // That it must be read in, unless empty.
};

struct Macro {
  std::string head;  // Its parameters in parentheses, AS and perhaps TABLE.
  std::string body;
  Scope scope;
};

struct Settings {
  std::string dialect;  // Empty unless one was chosen.
  std::string time_zone = "UTC";
  std::string overwrite_mode = "static";
  std::string wap_id;
  std::string wap_branch;
};

inline const Namespace kDefaultNamespace{"default"};

}  // namespace sql

struct SqlSession::Impl {
  explicit Impl(const Catalog& catalog)
      : runtime(catalog.impl().context.runtime),
        catalogs{{catalog.name(), catalog}},
        scope{catalog.name(), catalog, sql::kDefaultNamespace},
        temporary(sql::make_temporary_catalog(catalog.impl().context)),
        io_(catalog.impl().context.io) {
    workspace.temporary = temporary.impl().backend.get();
  }

  Quoting quoting() const {
    return settings.dialect == "spark" ? Quoting::kSpark : Quoting::kStandard;
  }
  // Started by the first statement that needs it.
  SqlEngine& engine();
  // For what cannot be part of a transaction. Without autocommit, ends one that has no changes.
  void end_unused_transaction();
  void attach(const std::string& name, const Catalog& catalog);
  // The catalog shares the session's budget, threads and callbacks.
  void connect_and_attach(const std::string& name, const ConnectOptions& options);

  std::shared_ptr<Runtime> runtime;
  std::map<std::string, Catalog> catalogs;
  sql::Scope scope;
  Catalog temporary;  // Its tables are named in lower case.
  sql::Settings first_settings;
  sql::Settings settings;
  Properties variables;
  // By name, in lower case, as the next three are.
  std::map<std::string, spark::Variable> declared;
  std::map<std::string, spark::SqlFunction> spark_functions;
  std::map<std::string, sql::TemporaryView> temporary_views;
  std::map<std::string, sql::Macro> macros;
  // Asked about each name of one part that a query reads from.
  std::function<std::optional<Frame>(const std::string&)> find_frame;
  sql::Workspace workspace;
  bool in_transaction = false;
  bool autocommit = true;  // If not, a statement outside a transaction begins one.
  // Then its catalogs are scratch copies, and its statements leave their work on rows undone.
  bool is_checking = false;
  // Shared with the engine, whose queries may outlive the session.
  std::shared_ptr<sql::KeptSources> kept = std::make_shared<sql::KeptSources>();

 private:
  std::shared_ptr<FileIO> io_;
  std::optional<SqlEngine> engine_;
};

namespace sql {

using Session = SqlSession::Impl;

// Throws unless it is "spark" or "nunatak", in any letter case.
SqlDialect parse_dialect(std::string_view name);

// Runs a script. Each query but the last is read to its end, so that its errors stop the script.
SqlResult last_result_of(Session& session, std::string_view script);

// The parameters for several runs of one statement.
struct ParameterRows {
  std::vector<std::string> names;  // Empty if they go by position.
  std::vector<std::vector<Literal>> rows;
  bool are_used_up = false;  // The first run has dealt with all the rows.
};

// Runs a statement with the parameters of one row. It may use up the others too.
SqlResult execute_row(Session& session, std::string_view statement, ParameterRows& all, size_t row);

// Runs the statement that comes next, and drops its result unread.
void run_next_statement(Session& session, Parser& script);

// Whether the text ends a statement, so that a shell need not wait for another line.
bool ends_statement(std::string_view text, Quoting quoting = Quoting::kStandard);
// Keywords, and the names of namespaces, tables and the columns of those that `context` mentions.
std::vector<std::string> completions(Session& session, std::string_view prefix,
                                     std::string_view context);

}  // namespace sql
}  // namespace nunatak
