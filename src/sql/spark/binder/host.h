// Spark's queries become DuckDB's. This is all that the rest of the code knows of that.
#pragma once

#include "sql/duckdb/sql_engine.h"
#include "sql/spark/syntax/parser.h"

namespace nunatak::spark {

// How "store:"(value, slot, how) converts, in a query that one of our statements has put together.
enum class Storing { kByName, kByPosition, kByListedColumns, kAsArgument, kByCast };

struct Variable {
  DataType type;
  Value value;
};

// One that the user has defined. Its body is an expression or a query.
struct SqlFunction {
  DataType parameters;                // A struct.
  std::vector<std::string> defaults;  // Of the last parameters.
  std::optional<DataType> result;
  std::string body;
};

struct Source {
  std::string sql;  // For a FROM clause, without an alias.
  Names name;       // How its columns may be qualified.
  Fields columns;
  Fields hidden;
  // Of the columns, for a query that translate() wrote.
  std::vector<DataType> types;
  bool has_loose_types = false;  // DuckDB may hold a column in another type than its own.
};

// What a query may refer to.
class Host {
 public:
  virtual ~Host() = default;

  virtual Source table(const FromNode& table) = 0;
  virtual std::optional<Source> table_function(const FromNode& call) = 0;
  // The first value of a query in DuckDB's SQL.
  virtual Value evaluate(const std::string& query) = 0;
  virtual const Variable* variable(const std::string& lower_name) const = 0;
  virtual const SqlFunction* function(const std::string& lower_name) const = 0;
  virtual Names current_namespace() const = 0;  // The catalog first.
  virtual const Zone& zone() const = 0;
  // Whose slots and parameters are read, and whose functions are added to.
  virtual Query& query() = 0;
};

struct Translated {
  std::string sql;
  Names names;
  std::vector<DataType> types;
};

// With `for_user`, intervals become text. Throws PlacedError where it can.
Translated translate(sql::TokenSpan query, Host& host, bool for_user);

// A query in Spark's SQL for files of JSON, CSV, text or Parquet, with the types that Spark would
// give them unless there is a `schema`.
std::string query_for_files(const std::string& format, const Properties& options,
                            const std::optional<DataType>& schema, Host& host);

}  // namespace nunatak::spark
