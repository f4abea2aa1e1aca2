#include <duckdb/execution/expression_executor.hpp>
#include <duckdb/function/scalar/struct_utils.hpp>
#include <duckdb/planner/expression/list.hpp>

#include "kernel/expr/predicate.h"
#include "kernel/types/values.h"
#include "sql/duckdb/duckdb_bridge.h"

namespace nunatak {
namespace {

using enum TypeId;
using Class = db::ExpressionClass;
using Kind = db::ExpressionType;
using Op = Expression::Op;
using Maybe = std::optional<Expression>;

// A cast that keeps every value, so that comparing the column itself gives the same answer.
bool keeps_values(const db::BoundCastExpression& cast, bool is_in_utc) {
  const auto is_exact_number = [](const db::LogicalType& type) {
    return type.IsIntegral() || type.id() == db::LogicalTypeId::DECIMAL;
  };
  const db::LogicalType& source = cast.child->return_type;
  const Type from = from_duckdb(source);
  const Type to = from_duckdb(cast.return_type);
  if (cast.try_cast || to_duckdb(to) != cast.return_type) return false;
  if (is_exact_number(source)) return is_exact_number(cast.return_type) && to.scale >= from.scale;
  const bool is_local = from.id == kDate || from.id == kTimestamp;
  return is_local && is_timestamp(to) && (is_in_utc || !is_zoned(to));
}

class Conversion {
 public:
  explicit Conversion(const FilterConverter& given) : given_(given) {}

  Maybe convert(const db::Expression& condition) const {
    if (const auto answer = constant(condition)) {
      if (answer->kind != Literal::Kind::kBoolean) return std::nullopt;
      return Expression{.op = answer->text == "true" ? Op::kAnd : Op::kOr};
    }
    if (const auto flag = column(condition)) return *flag == true;
    switch (condition.GetExpressionClass()) {
      case Class::BOUND_CONJUNCTION:
        return combine(condition.type == Kind::CONJUNCTION_AND ? Op::kAnd : Op::kOr,
                       condition.Cast<db::BoundConjunctionExpression>().children);
      case Class::BOUND_COMPARISON: {
        const auto& test = condition.Cast<db::BoundComparisonExpression>();
        if (Maybe straight = compare(*test.left, test.type, *test.right)) return straight;
        return compare(*test.right, db::FlipComparisonExpression(test.type), *test.left);
      }
      case Class::BOUND_BETWEEN: return between(condition.Cast<db::BoundBetweenExpression>());
      case Class::BOUND_OPERATOR: return apply(condition.Cast<db::BoundOperatorExpression>());
      case Class::BOUND_FUNCTION: return match(condition.Cast<db::BoundFunctionExpression>());
      default: return std::nullopt;
    }
  }

 private:
  using Children = db::vector<db::unique_ptr<db::Expression>>;

  std::optional<Literal> constant(const db::Expression& expression) const {
    db::Value value;
    if (!expression.IsFoldable() ||
        !db::ExpressionExecutor::TryEvaluateScalar(given_.context, expression, value)) {
      return std::nullopt;
    }
    return from_duckdb(value);
  }

  FieldPath path_of(const db::Expression& expression) const {
    const auto top = [&](size_t position) {
      const size_t index = given_.positions.at(position);
      return index < given_.columns.size() ? FieldPath{&given_.columns[index]} : FieldPath();
    };
    switch (expression.GetExpressionClass()) {
      case Class::BOUND_REF: return top(expression.Cast<db::BoundReferenceExpression>().index);
      case Class::BOUND_COLUMN_REF: {
        const auto& reference = expression.Cast<db::BoundColumnRefExpression>();
        return reference.depth == 0 ? top(reference.binding.column_index) : FieldPath();
      }
      case Class::BOUND_CAST: {
        const auto& cast = expression.Cast<db::BoundCastExpression>();
        const bool keeps = keeps_values(cast, QueryState::of(given_.context).is_in_utc);
        return keeps ? path_of(*cast.child) : FieldPath();
      }
      case Class::BOUND_FUNCTION: {
        const auto& call = expression.Cast<db::BoundFunctionExpression>();
        if (!call.function.name.starts_with("struct_extract")) return {};
        FieldPath path = path_of(*call.children[0]);
        const size_t index = call.bind_info->Cast<db::StructExtractBindData>().index;
        if (!path.empty()) path.push_back(&path.back()->type.fields.at(index));
        return path;
      }
      default: return {};
    }
  }

  std::optional<Column> column(const db::Expression& expression) const {
    std::vector<std::string> names;
    for (const Field* step : path_of(expression)) names.push_back(step->name);
    return names.empty() ? std::nullopt : std::optional(Column(std::move(names)));
  }

  Maybe combine(Op op, const Children& children) const {
    Expression all{.op = op};
    for (const auto& child : children) {
      Maybe operand = convert(*child);
      if (!operand) return std::nullopt;
      all.operands.push_back(std::move(*operand));
    }
    return all;
  }

  Maybe compare(const db::Expression& left, Kind kind, const db::Expression& right) const {
    const auto subject = column(left);
    const auto value = subject ? constant(right) : std::nullopt;
    if (!subject || !value) return std::nullopt;
    switch (kind) {
      case Kind::COMPARE_EQUAL: return *subject == *value;
      case Kind::COMPARE_NOTEQUAL: return *subject != *value;
      case Kind::COMPARE_LESSTHAN: return *subject < *value;
      case Kind::COMPARE_LESSTHANOREQUALTO: return *subject <= *value;
      case Kind::COMPARE_GREATERTHAN: return *subject > *value;
      case Kind::COMPARE_GREATERTHANOREQUALTO: return *subject >= *value;
      default: return std::nullopt;
    }
  }

  Maybe between(const db::BoundBetweenExpression& test) const {
    const Maybe lower = compare(*test.input, test.LowerComparisonType(), *test.lower);
    const Maybe upper = compare(*test.input, test.UpperComparisonType(), *test.upper);
    return lower && upper ? Maybe(*lower && *upper) : std::nullopt;
  }

  Maybe apply(const db::BoundOperatorExpression& test) const {
    if (test.type == Kind::OPERATOR_NOT) return combine(Op::kNot, test.children);
    const auto subject = test.children.empty() ? std::nullopt : column(*test.children[0]);
    if (!subject) return std::nullopt;
    if (test.type == Kind::OPERATOR_IS_NULL) return subject->is_null();
    if (test.type == Kind::OPERATOR_IS_NOT_NULL) return !subject->is_null();
    if (test.type != Kind::COMPARE_IN && test.type != Kind::COMPARE_NOT_IN) return std::nullopt;
    std::vector<Literal> values;
    for (size_t i = 1; i < test.children.size(); ++i) {
      auto value = constant(*test.children[i]);
      if (!value) return std::nullopt;
      values.push_back(std::move(*value));
    }
    Expression listed = subject->in(std::move(values));
    return test.type == Kind::COMPARE_IN ? listed : !listed;
  }

  Maybe in_box(const Children& arguments) const {
    const auto subject = column(*arguments.at(0));
    std::vector<double> sides;
    for (size_t i = 1; i < arguments.size(); ++i) {
      const auto side = constant(*arguments[i]);
      if (side && side->value.is<double>()) sides.push_back(side->value.real());
    }
    if (!subject || sides.size() != 4) return std::nullopt;
    return subject->intersects_box(sides[0], sides[1], sides[2], sides[3]);
  }

  Maybe match(const db::BoundFunctionExpression& call) const {
    if (call.function.name == "intersects_box") return in_box(call.children);
    if (call.children.size() != 2) return std::nullopt;
    const auto subject = column(*call.children[0]);
    const auto pattern = subject ? constant(*call.children[1]) : std::nullopt;
    if (!subject || !pattern || pattern->type.id != kString) return std::nullopt;
    const std::string& name = call.function.name;
    if (name == "prefix" || name == "starts_with") return subject->starts_with(pattern->text);
    // To DuckDB a backslash is no escape.
    if (name != "~~" || pattern->text.find('\\') != std::string::npos) return std::nullopt;
    return subject->like(pattern->text);
  }

  const FilterConverter& given_;
};

}  // namespace

Maybe FilterConverter::exact(const db::Expression& condition) const {
  try {
    Maybe converted = Conversion(*this).convert(condition);
    if (converted) bind_filter(*converted, columns);
    return converted;
  } catch (const Error&) {  // Past what our filters take, such as their nesting.
    return std::nullopt;
  }
}

Expression FilterConverter::hint(const db::Expression& condition) const {
  if (Maybe whole = exact(condition)) return std::move(*whole);
  if (condition.GetExpressionClass() != Class::BOUND_CONJUNCTION) return {};
  Expression all{.op = condition.type == Kind::CONJUNCTION_AND ? Op::kAnd : Op::kOr};
  for (const auto& child : condition.Cast<db::BoundConjunctionExpression>().children) {
    all.operands.push_back(hint(*child));
  }
  return all;
}

}  // namespace nunatak
