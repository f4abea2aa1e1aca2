#include "engine/duckdb_plan_checks.h"

#include <duckdb/function/lambda_functions.hpp>
#include <duckdb/optimizer/optimizer_extension.hpp>
#include <duckdb/planner/expression/bound_function_expression.hpp>
#include <duckdb/planner/expression_iterator.hpp>
#include <duckdb/planner/logical_operator_visitor.hpp>

#include "engine/duckdb_rounding.h"

namespace nunatak {
namespace {

void check_expressions(db::ClientContext& context, db::unique_ptr<db::Expression>& root) {
  db::ExpressionIterator::EnumerateExpression(root, [&](db::Expression& expression) {
    refuse_misuse_of_variants(expression);
    if (expression.GetExpressionClass() == db::ExpressionClass::BOUND_CAST) {
      guard_text_as_number(context, expression.Cast<db::BoundCastExpression>());
    } else if (expression.GetExpressionClass() == db::ExpressionClass::BOUND_FUNCTION) {
      // The body of a lambda is not among the children.
      auto* lambda = dynamic_cast<db::ListLambdaBindData*>(
          expression.Cast<db::BoundFunctionExpression>().bind_info.get());
      if (lambda != nullptr) check_expressions(context, lambda->lambda_expr);
    }
  });
}

}  // namespace

void check_plan(db::ClientContext& context, db::LogicalOperator& plan) {
  if (plan.type == db::LogicalOperatorType::LOGICAL_PROJECTION) {
    refuse_star_of_variant(plan.expressions);
  }
  db::LogicalOperatorVisitor::EnumerateExpressions(
      plan, [&](db::unique_ptr<db::Expression>* root) { check_expressions(context, *root); });
  for (auto& child : plan.children) check_plan(context, *child);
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
