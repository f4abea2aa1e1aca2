// Binds a tree with Spark's types, and writes it in DuckDB's SQL. Every conversion is written out,
// so DuckDB never chooses one. What DuckDB would work out differently becomes a call of a kernel.
#pragma once

#include <any>

#include "sql/spark/binder/host.h"
#include "sql/spark/types/coercion.h"
#include "sql/spark/values/casts.h"

namespace nunatak::spark {

// What is anywhere inside an expression.
struct Traits {
  void add(const Traits& more);

  bool varies = false;  // From row to row.
  bool is_random = false;
  bool aggregates = false;
  bool has_window = false;
  std::string loose_column;  // One that is neither grouped nor aggregated.
};

struct Typed {
  DataType type;
  std::string sql;
  std::string text;  // As Spark shows it.
  std::string name;  // Of a column that it makes, if not its text.
  std::optional<Value> constant;
  bool is_literal = false;
  Traits traits;

  const std::string& column_name() const { return name.empty() ? text : name; }
};
using TypedList = std::vector<Typed>;

struct Column {
  Names qualifier;
  std::string name;
  DataType type;
  std::string sql;
  bool is_hidden = false;        // From *.
  bool needs_qualifier = false;  // As one side of USING does.
};

struct BoundFrom {
  std::string sql;  // Empty if there is none.
  std::vector<Column> columns;
};

struct Scope {
  enum class Aliases { kAfterColumns, kAfterKeys, kFirst };

  const Scope* outer = nullptr;
  const BoundFrom* from = nullptr;
  const QueryNode* query = nullptr;  // Null where it has no aggregates or windows.
  TypedList aliases;
  Aliases aliases_come = Aliases::kAfterColumns;
  TypedList locals;               // Parameters of lambdas and functions, the innermost last.
  std::vector<std::string> keys;  // Of GROUP BY.
  std::string aggregate_filter;   // For a PIVOT.
  const Scope* generator_scope = nullptr;  // Itself, where a generator may stand.
};

// The arguments of one call of a kernel.
class Row {
 public:
  struct Signature {
    std::vector<DataType> types;
    DataType result;
    Zone zone;
  };

  Row(std::span<const Value> values, const Signature& signature,
      std::vector<std::pair<std::string, std::any>>& cache)
      : values_(values), signature_(signature), cache_(cache) {}

  size_t size() const { return values_.size(); }
  const Value& operator[](size_t i) const { return values_[i]; }
  const std::string& text(size_t i) const { return values_[i].bytes(); }
  int64_t integer(size_t i) const { return values_[i].integer(); }
  double real(size_t i) const { return values_[i].real(); }
  Decimal decimal(size_t i) const { return decimal_of(values_[i], type(i)); }
  const Value::List& list(size_t i) const { return values_[i].list(); }
  const DataType& type(size_t i) const { return signature_.types[i]; }
  const DataType& result() const { return signature_.result; }
  const Zone& zone() const { return signature_.zone; }

  // A T made from the text of an argument, which is kept while that stays the same.
  template <typename T>
  T& compiled(size_t i) const {
    auto& [source, made] = cache_[i];
    if (!made.has_value() || source != text(i)) {
      made = std::make_shared<T>(text(i));
      source = text(i);
    }
    return **std::any_cast<std::shared_ptr<T>>(&made);
  }

 private:
  std::span<const Value> values_;
  const Signature& signature_;
  std::vector<std::pair<std::string, std::any>>& cache_;
};

struct Kernel {
  enum Flags : uint8_t { kStrict = 0, kSeesNulls = 1, kNullOnError = 2, kRandom = 4 };

  template <std::convertible_to<Value (*)(const Row&)> Body>
  Kernel(Body body, int given = kStrict) : run(body), flags(given) {}

  Value (*run)(const Row&);
  int flags;  // A strict one gives null for any null argument.
};

class Compiler {
 public:
  explicit Compiler(Host& given) : host(given) {}

  // expressions.cc
  Typed bind(const Expr& expression, const Scope& scope);
  Typed bind_condition(const Expr& expression, const Scope& scope, std::string_view clause);
  TypedList expand_star(const Expr& star, const Scope& scope);
  Typed field_of(const Typed& value, const std::string& name);
  Value constant_of(const Typed& value, std::string_view what);
  // For what makes its result random or vary, other than its arguments.
  void note(const Traits& traits) { traits_.add(traits); }

  // conversions.cc
  Typed constant(const DataType& type, const Value& value);
  Typed kernel(const Kernel& body, const DataType& result, const TypedList& arguments);
  Typed cast(Typed value, const DataType& to, bool or_null = false);
  void unify(std::span<Typed> values, std::string_view what, bool widens_text = true);
  void unify_compared(std::span<Typed> values, std::string_view what);
  Typed stored(Typed value, size_t slot, Storing how);
  // What DuckDB compares and sorts as Spark does the value.
  std::string comparable(const Typed& value);

  // calls.cc
  Typed bind_call(const Expr& call, const Scope& scope);
  // Of a scalar function, on values that are bound already.
  Typed apply(std::string_view function, TypedList arguments);

  // windows.cc
  std::string sort_key(const Typed& value, const SortKey& key);
  Typed bind_window(const Window& written, const Scope& scope, std::string_view function);

  // queries.cc
  Translated bind_query(const QueryNode& query, const Scope* outer);
  BoundFrom as_subquery(const Translated& query, const std::string& alias);
  std::string converted(const Translated& query, const std::vector<DataType>& types);
  std::string new_alias() { return str("t{}", ++aliases_); }

  // selects.cc
  Translated bind_select(const QueryNode& query, const Scope* outer);

  // from_clauses.cc
  BoundFrom bind_from(const FromNode& from, const Scope* outer);
  // Adds a row for each of a generator's, and its columns.
  BoundFrom generate(const BoundFrom& input, const Typed& rows, bool keeps_empty,
                     const std::string& alias, Names names);

  // pivots.cc
  BoundFrom bind_pivot(const FromNode& pivot, const Scope* outer);
  BoundFrom bind_unpivot(const FromNode& unpivot, const Scope* outer);

  Host& host;

 private:
  struct Cte {
    std::string name;
    Translated query;  // Its `sql` is its name in DuckDB.
    bool is_used = false;
  };

  Typed bind_form(const Expr& expression, const Scope& scope);
  std::optional<Typed> find_name(const Names& path, const Scope& scope);
  Typed bind_name(const Expr& name, const Scope& scope);
  Typed bind_subquery(const Expr& expression, const Scope& scope);
  Typed bind_in_query(const Expr& test, const Scope& scope, bool is_negated);
  Typed bind_defined(const SqlFunction& function, const Expr& call, const Scope& scope);
  std::string bind_ctes(const QueryNode& query, const Scope* outer);
  Translated bind_combined(const QueryNode& query, const Scope* outer);
  Translated bind_values(const QueryNode& query, const Scope* outer);
  BoundFrom bind_table(const FromNode& table);
  BoundFrom bind_table_function(const FromNode& from, const Scope* outer);
  BoundFrom bind_source(const Source& source);
  BoundFrom bind_join(const FromNode& join, const Scope* outer);

  Traits traits_;  // Of what has been bound inside the expression at hand.
  std::vector<Cte> ctes_;
  int aliases_ = 0;
  size_t open_functions_ = 0;
};

// The columns of every query that we write are called c0, c1 and so on.
inline std::string column_alias(size_t index) { return str("c{}", index); }
std::string select_list(const TypedList& items);
Typed value_of(const Column& column);
std::vector<DataType> types_of(std::span<const Typed> values);
std::string joined_sql(std::span<const Typed> values, std::string_view separator = ", ");
std::string joined_text(std::span<const Typed> values);

}  // namespace nunatak::spark
