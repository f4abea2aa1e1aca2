// Row filters, with SQL's meaning: a comparison with NULL is not true, and NaN equals itself and
// is greater than every number.
#pragma once

#include <concepts>
#include <string>
#include <string_view>
#include <vector>

#include "nunatak/schema.h"

#pragma GCC visibility push(default)
namespace nunatak {

// A constant as the user wrote it. It takes its type from the column that it meets, so a string
// such as "2024-03-01" serves for a date.
struct Literal {
  enum class Kind { kNull, kBoolean, kNumber, kText, kTyped };

  Literal() = default;
  Literal(bool flag) : kind(Kind::kBoolean), text(flag ? "true" : "false") {}
  template <std::integral T>
  Literal(T number) : kind(Kind::kNumber), text(std::to_string(number)) {}
  Literal(double number);
  Literal(std::string string) : kind(Kind::kText), text(std::move(string)) {}
  Literal(const char* string) : Literal(std::string(string)) {}
  Literal(Type value_type, Value typed_value);

  // Internal, as is Kind.
  Kind kind = Kind::kNull;
  std::string text;
  Type type;  // With `value`, for kTyped.
  Value value;
};

// Comes from col() or parse(). The default one is true of every row.
struct Expression {
  enum class Op { kAnd, kOr, kNot, kIsNull, kLess, kLessOrEqual, kIn, kStartsWith, kLike, kInBox };

  // Reads a SQL predicate, such as "day >= DATE '2024-03-01' AND city IN ('Oslo', 'Rome')".
  static Expression parse(std::string_view text);

  // Internal.
  Op op = Op::kAnd;  // With no operands, AND is true and OR is false.
  std::vector<Expression> operands;
  std::vector<std::string> column;  // A name for each level of nesting.
  std::vector<Literal> literals;
};

Expression operator&&(Expression left, Expression right);
Expression operator||(Expression left, Expression right);
Expression operator!(Expression operand);

class Column {
 public:
  explicit Column(std::vector<std::string> path) : path_(std::move(path)) {}

  Expression operator==(Literal value) const;
  Expression operator!=(Literal value) const;
  Expression operator<(Literal value) const;
  Expression operator<=(Literal value) const;
  Expression operator>(Literal value) const;
  Expression operator>=(Literal value) const;
  Expression in(std::vector<Literal> values) const;
  Expression is_null() const;
  Expression starts_with(std::string prefix) const;
  Expression like(std::string pattern) const;  // With % and _; a backslash escapes them.
  // The bounding box of a geometry or geography meets this one. For a geography, a box whose west
  // is above its east crosses the antimeridian.
  Expression intersects_box(double west, double south, double east, double north) const;

 private:
  std::vector<std::string> path_;
};

// Dots reach into structs, unless a column has that very name. Letter case matters only where it
// tells two columns apart.
Column col(std::string name);

}  // namespace nunatak
#pragma GCC visibility pop
