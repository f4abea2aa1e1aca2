// How a function is declared, and what it is handed when a call of it is bound.
#pragma once

#include <variant>

#include "sql/spark/binder/compiler.h"

namespace nunatak::spark {

class Call;

enum class Role {
  kScalar,
  kAggregate,
  kWindow,
  kGenerator,  // Its value is an array of structs, one for each row.
};

struct Function {
  using Bind = Typed (*)(Call&);

  // With commas between them. Functions of one name are tried in order, first without conversions.
  std::string_view names;
  // As in "string|binary, int=1, any...": types that it takes, the first being what others become,
  // and then ? if it may be left out, = and a default, or ... if it repeats.
  std::string_view parameters;
  // A type, or the number of the argument whose type it has. Empty if the body decides.
  std::string_view result;
  // DuckDB's SQL, with {0} for an argument; or what works out one row; or what binds the call.
  std::variant<const char*, Kernel, Bind> body;
  Role role = Role::kScalar;
};
using Functions = std::vector<Function>;

class Call {
 public:
  Call(Compiler& given, const Scope& where, std::string function)
      : compiler(given), scope(where), name(std::move(function)) {}

  size_t size() const { return arguments.size(); }
  Typed& operator[](size_t i) { return arguments.at(i); }
  const DataType& type(size_t i) const { return arguments.at(i).type; }
  Value constant(size_t i) const;  // Throws unless it is one.
  void cast(size_t i, const DataType& to) { arguments[i] = compiler.cast(arguments[i], to); }
  void unify(size_t first = 0, bool widens_text = true) {
    compiler.unify(std::span(arguments).subspan(first), name, widens_text);
  }
  void add(const DataType& type, const Value& value) {
    arguments.push_back(compiler.constant(type, value));
  }

  Typed sql(const DataType& result, std::string_view pattern) const;
  Typed kernel(const DataType& result, const Kernel& body) const {
    return compiler.kernel(body, result, arguments);
  }
  Typed apply(std::string_view function, TypedList values) const {
    return compiler.apply(function, std::move(values));
  }
  // As sql(), for one of DuckDB's aggregates, with the call's DISTINCT, FILTER and OVER. Only rows
  // that also pass `filter` count.
  Typed aggregate(const DataType& result, std::string_view pattern,
                  std::string_view filter = {}) const;
  // The body of the lambda that is argument i, with these for its parameters.
  Typed lambda(size_t i, TypedList parameters) const;
  size_t lambda_size(size_t i) const { return written.at(i)->names.size(); }
  std::string variable(int number) const;  // A name for a parameter of a lambda of DuckDB's.

  [[noreturn]] void fail_types() const;

  Compiler& compiler;
  const Scope& scope;
  std::string name;
  TypedList arguments;
  std::vector<const Expr*> written;  // Null for what was not.
  CallClauses clauses;
  std::string filter_sql;
  std::string over_sql;
  mutable std::map<size_t, std::string> lambda_texts;
};

// Empty if there is none of that name, which is in lower case.
std::span<const Function* const> functions_named(std::string_view name);
// Of all but operators, in order.
Names function_names();
// How Spark shows a call in the name of a column.
std::string call_text(const std::string& name, const TypedList& arguments, bool is_distinct);

}  // namespace nunatak::spark
