#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "nunatak/arrow_stream.h"
#include "nunatak/catalog.h"
#include "nunatak/expression.h"

#pragma GCC visibility push(default)
namespace nunatak {

struct SqlResult {
  bool has_rows() const { return !schema.fields.empty(); }

  // Of a query, SHOW, DESCRIBE, EXPLAIN or CALL. The rows stream, and may outlive the session.
  Schema schema;
  ArrowStream rows;

  // Of INSERT, UPDATE, DELETE and MERGE.
  int64_t rows_inserted = 0;
  int64_t rows_updated = 0;
  int64_t rows_deleted = 0;
  std::string message;  // What a statement without rows did, for people to read.
};

// What queries and expressions mean: DuckDB's meaning, or Spark's in ANSI mode.
enum class SqlDialect { kNunatak, kSpark };

struct SqlOptions {
  // Without one, it is the configuration's. If that has none either it is kNunatak, and a script
  // that seems to be Spark's, and would mean something else there, is refused.
  std::optional<SqlDialect> dialect;
  Properties variables;  // For ${name}.
};

// Why a statement of a script would fail. Lines and columns count from 1.
struct SqlRefusal {
  bool operator==(const SqlRefusal&) const = default;

  int line = 0;
  int column = 0;
  std::string message;
};

// Runs SQL, and holds what USE, SET and BEGIN leave. One thread at a time may use it. Errors name
// the line and column. Dropping a session rolls back its transaction.
class SqlSession {
 public:
  // The catalog's memory budget and threads serve the queries too.
  explicit SqlSession(const Catalog& catalog, const SqlOptions& options = {});
  // Its tables are then named as in name.namespace.table.
  void attach(const std::string& name, const Catalog& catalog);

  // One statement. Parameters stand for each ? in turn, or for $1, $2 and so on.
  SqlResult execute(std::string_view statement, const std::vector<Literal>& parameters = {});
  // The same for :name and $name. Those that the statement lacks are ignored.
  SqlResult execute_named(std::string_view statement,
                          const std::map<std::string, Literal>& parameters);
  // Statements that end in semicolons. It stops at the first error.
  void run_script(std::string_view script, const std::function<void(SqlResult)>& visit = {});
  // Parses and binds each statement as if those before it had run, and goes on after errors. It
  // changes no catalog, no file and nothing of this session.
  std::vector<SqlRefusal> check(std::string_view script) const;
  bool in_transaction() const;

  struct [[gnu::visibility("hidden")]] Impl;
  Impl& impl() { return *impl_; }
  SqlSession(SqlSession&&) noexcept;
  SqlSession& operator=(SqlSession&&) noexcept;
  ~SqlSession();

 private:
  std::unique_ptr<Impl> impl_;
};

}  // namespace nunatak
#pragma GCC visibility pop
