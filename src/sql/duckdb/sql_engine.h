// Evaluates SQL queries over Arrow streams. This header is all that the rest of the code knows of
// DuckDB.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "kernel/base/runtime.h"
#include "kernel/types/fields.h"
#include "nunatak/expression.h"
#include "nunatak/file_io.h"
#include "rows/read/read_goal.h"
#include "sql/duckdb/file_observer.h"

namespace nunatak {

// Rows that a query can scan. Any thread may call any method, any number of times.
class Relation {
 public:
  virtual ~Relation() = default;

  virtual int64_t estimate_rows() const = 0;
  // `wanted` are whole columns, perhaps none. The query drops rows that fail `hint` by itself, so
  // the hint only says what may be skipped.
  virtual BatchSource read(const Fields& wanted, const Expression& hint) const = 0;
  // The same for several threads. If `reads_in_part`, structs in `wanted` may lack fields, and
  // columns may come compact. With a goal, `hint` is the whole filter.
  virtual SplitSource read_part(const Fields& wanted, const Expression& hint,
                                const QueryRead&) const {
    return split_for_each_batch(read(wanted, hint));
  }
  // Lines for EXPLAIN.
  virtual std::vector<std::string> explain(const Expression& hint) const = 0;

  std::string name;
  Fields columns;
  std::map<int, int64_t> distinct_counts;  // Estimates, by field id, where there are any.
  Fields hidden;                           // Columns that * leaves out.
  bool reads_in_part = false;
};

// In a query's text, "source:2"."t" is sources[2] with the alias t, "store:"(x, 3, may_lose) is x
// converted for slots[3], "row:"(4, NULL::T, x, y) calls functions[4] for a T, and $1 is
// parameters[0].
inline constexpr std::string_view kSourcePrefix = "source:";
inline constexpr std::string_view kStoreFunction = "store:";
inline constexpr std::string_view kRowFunction = "row:";

// Works out one row's value from its arguments.
struct RowFunction {
  using Body = std::function<Value(std::span<const Value>)>;

  std::string key;              // The same for all that do the same.
  std::function<Body()> start;  // Each thread calls it for a body of its own.
  bool is_random = false;
};

struct Query {
  // A relation, or the text of a subquery.
  using Source = std::variant<std::shared_ptr<const Relation>, std::string>;

  std::string text;
  std::vector<Source> sources;
  Fields slots;
  std::vector<Literal> parameters;
  std::vector<RowFunction> functions;
  // Each is a name and what follows it in CREATE MACRO, and may use those before it.
  std::vector<std::pair<std::string, std::string>> macros;
  std::vector<std::string> names;  // Of the result's columns, if not those in the text.
  // A stored view may be a stranger's, so it is bound only if it reads nothing but the sources.
  bool is_stored_view = false;
  // One of Trino is bound only if its types leave no doubt of its meaning.
  bool is_foreign_view = false;
};

// A query that cannot be parsed or bound.
struct QueryError : Error {
  QueryError(const Error& error, size_t place) : Error(error), offset(place) {}
  size_t offset;  // In the query's text.
};

// A value of a type that Iceberg lacks, such as an interval, comes as text.
struct QueryRows {
  Fields fields;
  BatchSource next;
};

class SqlEngine {
 public:
  // Files that a query names in an object store are read through `io`.
  SqlEngine(std::shared_ptr<Runtime> runtime, std::shared_ptr<FileIO> io,
            std::shared_ptr<FileObserver> files);

  void set_time_zone(const std::string& name);

  // The rows stream, and may outlive the engine.
  QueryRows run(const Query& query) const;
  Fields describe(const Query& query) const;
  // With `analyze` the query runs, and the plan has its row counts and times.
  std::string explain(const Query& query, bool analyze) const;
  // For "SELECT 1 FROM source WHERE ...": the condition, if an Expression can say exactly the same.
  std::optional<Expression> exact_filter(const Query& query) const;
  // For "SELECT expression": whether it gives the same value at any time.
  bool is_constant(const Query& query) const;
  bool has_function(const std::string& name) const;

  // As a query writes it.
  static std::string spelling_of(const Type& type);

  struct Database;

 private:
  std::shared_ptr<Database> database_;
};

[[noreturn]] void refuse_in_stored_view(std::string_view function);

}  // namespace nunatak
