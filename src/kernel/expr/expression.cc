#include "nunatak/expression.h"

#include "kernel/types/value_text.h"

namespace nunatak {
namespace {

using Op = Expression::Op;

// Long chains stay flat, so that their length does not count as nesting.
Expression combine(Op op, Expression left, Expression right) {
  if (left.op != op) {
    Expression chain{.op = op};
    chain.operands.push_back(std::move(left));
    left = std::move(chain);
  }
  left.operands.push_back(std::move(right));
  return left;
}

}  // namespace

Literal::Literal(double number)
    : kind(Kind::kNumber), text(format_value(TypeId::kDouble, number)) {}

Literal::Literal(Type value_type, Value typed_value)
    : kind(typed_value.is_null() ? Kind::kNull : Kind::kTyped),
      text(format_value(value_type, typed_value)),
      type(std::move(value_type)),
      value(std::move(typed_value)) {}

Expression operator&&(Expression left, Expression right) {
  return combine(Op::kAnd, std::move(left), std::move(right));
}

Expression operator||(Expression left, Expression right) {
  return combine(Op::kOr, std::move(left), std::move(right));
}

Expression operator!(Expression operand) {
  Expression negation{.op = Op::kNot};
  negation.operands.push_back(std::move(operand));
  return negation;
}

Expression Column::in(std::vector<Literal> values) const {
  return {.op = Op::kIn, .column = path_, .literals = std::move(values)};
}
Expression Column::operator<(Literal value) const {
  return {.op = Op::kLess, .column = path_, .literals = {std::move(value)}};
}
Expression Column::operator<=(Literal value) const {
  return {.op = Op::kLessOrEqual, .column = path_, .literals = {std::move(value)}};
}
Expression Column::starts_with(std::string prefix) const {
  return {.op = Op::kStartsWith, .column = path_, .literals = {std::move(prefix)}};
}
Expression Column::like(std::string pattern) const {
  return {.op = Op::kLike, .column = path_, .literals = {std::move(pattern)}};
}
Expression Column::intersects_box(double west, double south, double east, double north) const {
  return {.op = Op::kInBox, .column = path_, .literals = {west, south, east, north}};
}
Expression Column::is_null() const { return {.op = Op::kIsNull, .column = path_}; }
Expression Column::operator==(Literal value) const { return in({std::move(value)}); }
Expression Column::operator!=(Literal value) const { return !(*this == std::move(value)); }
Expression Column::operator>(Literal value) const { return !(*this <= std::move(value)); }
Expression Column::operator>=(Literal value) const { return !(*this < std::move(value)); }

Column col(std::string name) { return Column({std::move(name)}); }

}  // namespace nunatak
