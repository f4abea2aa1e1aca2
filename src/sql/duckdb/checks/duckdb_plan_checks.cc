#include "sql/duckdb/checks/duckdb_plan_checks.h"

#include <duckdb/function/lambda_functions.hpp>
#include <duckdb/optimizer/optimizer_extension.hpp>
#include <duckdb/planner/expression/bound_aggregate_expression.hpp>
#include <duckdb/planner/expression/bound_case_expression.hpp>
#include <duckdb/planner/expression/bound_constant_expression.hpp>
#include <duckdb/planner/expression/bound_function_expression.hpp>
#include <duckdb/planner/expression_iterator.hpp>
#include <duckdb/planner/logical_operator_visitor.hpp>
#include <duckdb/planner/operator/logical_projection.hpp>

#include "sql/duckdb/checks/duckdb_losses.h"

namespace nunatak {
namespace {

using Class = db::ExpressionClass;
using Visit = std::function<void(db::Expression&)>;

// Parents first, since they may replace their children.
void walk(db::Expression& expression, const Visit& visit) {
  visit(expression);
  db::ExpressionIterator::EnumerateChildren(expression,
                                            [&](db::Expression& child) { walk(child, visit); });
  if (expression.GetExpressionClass() != Class::BOUND_FUNCTION) return;
  // The body of a lambda is not among the children.
  auto* lambda = dynamic_cast<db::ListLambdaBindData*>(
      expression.Cast<db::BoundFunctionExpression>().bind_info.get());
  if (lambda != nullptr && lambda->lambda_expr) walk(*lambda->lambda_expr, visit);
}

// Inputs first.
void walk(db::LogicalOperator& plan, const Visit& visit,
          const std::function<void(db::LogicalProjection&)>& visit_projection = {}) {
  for (auto& child : plan.children) walk(*child, visit, visit_projection);
  if (plan.type == db::LogicalOperatorType::LOGICAL_PROJECTION && visit_projection)
    visit_projection(plan.Cast<db::LogicalProjection>());
  db::LogicalOperatorVisitor::EnumerateExpressions(
      plan, [&](db::unique_ptr<db::Expression>* root) { walk(**root, visit); });
}

bool is_comparison(const db::Expression& expression) {
  return expression.GetExpressionClass() == Class::BOUND_COMPARISON ||
         expression.GetExpressionClass() == Class::BOUND_BETWEEN ||
         expression.type == db::ExpressionType::COMPARE_IN ||
         expression.type == db::ExpressionType::COMPARE_NOT_IN;
}

// Null unless it divides by something that may be zero in some rows.
db::BoundFunctionExpression* as_division(db::Expression& expression) {
  if (expression.GetExpressionClass() != Class::BOUND_FUNCTION) return nullptr;
  auto& call = expression.Cast<db::BoundFunctionExpression>();
  const bool divides = std::ranges::count(kDivisions, call.function.name) > 0;
  return divides && !call.children.at(1)->IsFoldable() ? &call : nullptr;
}

// The optimizer would move a filter on the quotient below the one that keeps zeros out.
void pin_division(db::Expression& expression) {
  if (auto* call = as_division(expression)) call->function.SetVolatile();
}

// DuckDB works out an aggregate's arguments for the rows that its FILTER leaves out too.
void filter_before_division(db::BoundAggregateExpression& aggregate) {
  if (!aggregate.filter || aggregate.filter->IsVolatile()) return;
  for (auto& argument : aggregate.children) {
    bool divides = false;
    walk(*argument, [&](db::Expression& part) { divides |= as_division(part) != nullptr; });
    if (!divides) continue;
    auto null = db::make_uniq<db::BoundConstantExpression>(db::Value(argument->return_type));
    argument = db::make_uniq<db::BoundCaseExpression>(aggregate.filter->Copy(), std::move(argument),
                                                      std::move(null));
  }
}

}  // namespace

void check_plan(db::ClientContext& context, db::LogicalOperator& plan) {
  ColumnSources sources;
  const auto check = [&](db::Expression& expression) {
    refuse_misuse_of_variants(expression);
    refuse_mistakes(context, expression);
    if (expression.GetExpressionClass() == Class::BOUND_AGGREGATE)
      filter_before_division(expression.Cast<db::BoundAggregateExpression>());
    if (is_comparison(expression)) compare_without_loss(context, expression);
    if (expression.GetExpressionClass() == Class::BOUND_CAST)
      guard_cast_of_text(context, expression.Cast<db::BoundCastExpression>());
    if (expression.GetExpressionClass() != Class::BOUND_FUNCTION) return;
    guard_from_json(context, expression.Cast<db::BoundFunctionExpression>());
    refuse_dropped_zone(expression.Cast<db::BoundFunctionExpression>(), sources);
  };
  walk(plan, check, [&](db::LogicalProjection& projection) {
    refuse_star_of_variant(projection.expressions);
    for (auto& expression : projection.expressions) walk(*expression, pin_division);
    for (size_t i = 0; i < projection.expressions.size(); ++i)
      sources[{projection.table_index, i}] = projection.expressions[i].get();
  });
}

void refuse_foreign_meanings(db::ClientContext& context, db::LogicalOperator& plan) {
  walk(plan, [&](db::Expression& expression) { refuse_foreign_meaning(context, expression); });
}

void check_every_plan_of(db::DatabaseInstance& database) {
  db::OptimizerExtension extension;
  extension.pre_optimize_function = [](db::OptimizerExtensionInput& input,
                                       db::unique_ptr<db::LogicalOperator>& plan) {
    check_plan(input.context, *plan);
  };
  db::OptimizerExtension::Register(database.config, std::move(extension));
}

}  // namespace nunatak
