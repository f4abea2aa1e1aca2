// DuckDB runs a function over the whole of a dictionary that it is shown, values that were deleted
// or filtered out included, unless the function says that it can fail. Many that can do not say so,
// and under TRY they then leave garbage. So it is shown one only if each function is known here.

#include <duckdb/planner/expression/bound_function_expression.hpp>
#include <duckdb/planner/expression/bound_reference_expression.hpp>
#include <duckdb/planner/expression_iterator.hpp>
#include <duckdb/planner/operator/logical_get.hpp>

#include "sql/duckdb/duckdb_scan.h"

namespace nunatak {
namespace {

bool has_only_safe_functions(db::LogicalOperator& plan, std::vector<ScanBinding*>& scans) {
  bool all_are = true;
  db::LogicalOperatorVisitor::EnumerateExpressions(plan, [&](db::unique_ptr<db::Expression>* one) {
    all_are = all_are && is_safe_on_any_value(**one);
  });
  if (plan.type == db::LogicalOperatorType::LOGICAL_GET) {
    auto& get = plan.Cast<db::LogicalGet>();
    if (get.function.name == kScanFunction) scans.push_back(&get.bind_data->Cast<ScanBinding>());
    for (const auto& [column, filter] : get.table_filters.filters) {
      const db::BoundReferenceExpression value(get.GetColumnType(db::ColumnIndex(column)), 0);
      all_are = all_are && is_safe_on_any_value(*filter->ToExpression(value));
    }
  }
  return all_are && std::ranges::all_of(plan.children, [&](auto& child) {
           return has_only_safe_functions(*child, scans);
         });
}

}  // namespace

bool is_safe_on_any_value(const db::Expression& expression) {
  static const std::set<std::string> never_fail{
      "contains", "prefix",      "suffix",    "~~",     "!~~",   "~~*",
      "!~~*",     "starts_with", "ends_with", "lower",  "upper", "length",
      "strlen",   "trim",        "||",        "concat", "year",  "struct_extract"};
  bool all_are = true;
  if (expression.GetExpressionClass() == db::ExpressionClass::BOUND_FUNCTION) {
    const auto& function = expression.Cast<db::BoundFunctionExpression>().function;
    const bool says_so = function.GetErrorMode() == db::FunctionErrors::CAN_THROW_RUNTIME_ERROR;
    // A lambda's body is not among the children.
    all_are = (says_so || never_fail.contains(function.name)) && !function.HasBindLambdaCallback();
  }
  db::ExpressionIterator::EnumerateChildren(expression, [&](const db::Expression& child) {
    all_are = all_are && is_safe_on_any_value(child);
  });
  return all_are;
}

void share_dictionaries_if_safe(db::LogicalOperator& plan) {
  std::vector<ScanBinding*> scans;
  if (!has_only_safe_functions(plan, scans)) return;
  for (ScanBinding* scan : scans) scan->shares_dictionaries = true;
}

}  // namespace nunatak
