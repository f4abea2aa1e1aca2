// Expressions that DuckDB would answer, though not as their writer meant.

#include <duckdb/execution/expression_executor.hpp>
#include <duckdb/planner/expression/bound_aggregate_expression.hpp>
#include <duckdb/planner/expression/bound_cast_expression.hpp>
#include <duckdb/planner/expression/bound_constant_expression.hpp>
#include <duckdb/planner/expression/bound_window_expression.hpp>
#include <duckdb/planner/expression_iterator.hpp>

#include "kernel/base/lexer.h"
#include "kernel/base/text.h"
#include "kernel/types/fit.h"
#include "kernel/types/values.h"
#include "sql/duckdb/checks/duckdb_plan_checks.h"

namespace nunatak {
namespace {

using enum TypeId;
using Class = db::ExpressionClass;
using Id = db::LogicalTypeId;

// As text; empty if it is not a constant.
std::string constant_of(db::ClientContext& context, const db::Expression& expression) {
  db::Value value;
  const bool is_known = expression.IsFoldable() &&
                        db::ExpressionExecutor::TryEvaluateScalar(context, expression, value);
  return is_known && !value.IsNull() ? value.ToString() : "";
}

bool is_like(const std::string& name) {
  return name == "~~" || name == "!~~" || name == "~~*" || name == "!~~*";
}

void check_call(db::ClientContext& context, const db::BoundFunctionExpression& call) {
  const std::string& name = call.function.name;
  if (call.children.size() < 2) return;
  const auto last = [&] { return constant_of(context, *call.children.back()); };
  const bool takes_position = name == "list_extract" || name == "array_extract" ||
                              name == "list_element" || name == "split_part";
  if (takes_position && call.children.back()->return_type.IsIntegral() && last() == "0")
    fail(kInvalidArgument, "items are counted from 1, so there is no item 0; the first is [1]");
  if (is_like(name)) refuse_lone_escape(last());
  // The optimizer would make it a null.
  if ((name == "//" || name == "divide") && last() == "0")
    fail(kInvalidArgument, "division by zero");
}

void check_sides(const Query& query, const db::Expression& left, const db::Expression& right) {
  if (left.GetExpressionClass() != Class::BOUND_COLUMN_REF || !left.Equals(right)) return;
  for (const db::Expression* side : {&right, &left}) {
    const db::optional_idx place = side->GetQueryLocation();
    if (!place.IsValid() || place.GetIndex() >= query.text.size()) continue;
    const std::string_view rest = std::string_view(query.text).substr(place.GetIndex());
    const std::string_view name = rest.substr(1, rest.find('"', 1) - 1);
    if (rest[0] != '"' || !equals_ignoring_case(name, side->GetName())) continue;
    fail(kInvalidArgument,
         "double quotes name a column, so this compares {0} with itself; for text, write {0}",
         excerpt(name));
  }
}

void check_comparison(const Query& query, const db::Expression& test) {
  using enum db::ExpressionType;
  const bool compares = test.GetExpressionClass() == Class::BOUND_COMPARISON ||
                        test.type == COMPARE_IN || test.type == COMPARE_NOT_IN ||
                        test.type == COMPARE_BETWEEN ||
                        (test.GetExpressionClass() == Class::BOUND_FUNCTION &&
                         is_like(test.Cast<db::BoundFunctionExpression>().function.name));
  if (!compares) return;
  const db::Expression* first = nullptr;
  db::ExpressionIterator::EnumerateChildren(test, [&](const db::Expression& operand) {
    if (first != nullptr) return check_sides(query, *first, operand);
    first = &operand;
  });
}

bool is_decimal(const db::unique_ptr<db::Expression>& expression) {
  return expression->return_type.id() == Id::DECIMAL;
}

// Engines agree on casts that change no value, and on constants in the plainest spelling.
bool is_portable(db::ClientContext& context, const db::BoundCastExpression& cast) {
  const Type from = from_duckdb(cast.child->return_type);
  const Type to = from_duckdb(cast.return_type);
  if (cast.child->return_type.id() == Id::SQLNULL || to.is_nested() || !is_scalar_or_unknown(from))
    return true;
  if (from.id == kString && to.id != kString) {
    const std::string text = constant_of(context, *cast.child);
    const bool is_plain =
        !is_timestamp(to) || (text.find('.') == text.npos && QueryState::of(context).is_in_utc);
    return is_plain && tolerating({kInvalidArgument}, [&] { fit_text(text, to); });
  }
  if (to.id == kString)
    return from.id == kString || from.id == kBoolean || is_integer(from) || from.id == kDate;
  if (is_number(from) && is_number(to))
    return is_floating(to) || (!is_floating(from) && from.scale <= to.scale);
  return fit_of(from, to) != Fit::kNever && (to.id != kBoolean || from.id == kBoolean);
}

}  // namespace

void refuse_mistakes(db::ClientContext& context, const db::Expression& expression) {
  QueryState& state = QueryState::of(context);
  state.guarded([&] {
    if (expression.GetExpressionClass() == Class::BOUND_FUNCTION)
      check_call(context, expression.Cast<db::BoundFunctionExpression>());
    check_comparison(state.query, expression);
  });
}

void refuse_foreign_meaning(db::ClientContext& context, const db::Expression& expression) {
  const auto refuse_if = [](bool differs, std::string_view what) {
    if (differs) fail(kUnsupported, "{} may mean something else here", what);
  };
  switch (expression.GetExpressionClass()) {
    case Class::BOUND_FUNCTION: {
      const auto& call = expression.Cast<db::BoundFunctionExpression>();
      refuse_if(call.function.name == "trim" && call.children.size() > 1,
                "trim with two arguments");
      return refuse_if(call.function.name == "/" && std::ranges::any_of(call.children, is_decimal),
                       "dividing decimals");
    }
    case Class::BOUND_AGGREGATE: {
      const auto& call = expression.Cast<db::BoundAggregateExpression>();
      return refuse_if(call.function.name == "avg" && is_decimal(call.children.at(0)),
                       "avg of decimals");
    }
    case Class::BOUND_WINDOW: {
      const auto& call = expression.Cast<db::BoundWindowExpression>();
      return refuse_if(
          call.aggregate && call.aggregate->name == "avg" && is_decimal(call.children.at(0)),
          "avg of decimals");
    }
    case Class::BOUND_CAST: {
      const auto& cast = expression.Cast<db::BoundCastExpression>();
      return refuse_if(!is_portable(context, cast),
                       str("a cast from {} to {}", cast.child->return_type.ToString(),
                           cast.return_type.ToString()));
    }
    default: return;
  }
}

}  // namespace nunatak
