// DuckDB asks a type before it compares, groups or sorts it, but its functions do not ask. They
// would answer from a variant's encoding, so a plan that hands them one is refused.

#include <duckdb/common/type_visitor.hpp>
#include <duckdb/planner/expression/bound_aggregate_expression.hpp>
#include <duckdb/planner/expression/bound_constant_expression.hpp>
#include <duckdb/planner/expression/bound_function_expression.hpp>
#include <duckdb/planner/expression/bound_window_expression.hpp>

#include "kernel/base/text.h"
#include "sql/duckdb/checks/duckdb_plan_checks.h"
#include "sql/duckdb/types/duckdb_extension_types.h"

namespace nunatak {
namespace {

using Arguments = db::vector<db::unique_ptr<db::Expression>>;
using Names = std::set<std::string_view>;

// They pass their first argument on, or count it.
const Names kCarryingAggregates = {"any_value", "arbitrary",    "arg_max", "arg_max_null",
                                   "arg_min",   "arg_min_null", "argmax",  "argmin",
                                   "array_agg", "count",        "first",   "last",
                                   "list",      "max_by",       "min_by"};

// Those of lists are here without "list_" or "array_".
const Names kComparingFunctions = {"contains", "distinct", "grade_up",     "greatest", "has",
                                   "has_all",  "has_any",  "hash",         "indexof",  "intersect",
                                   "least",    "position", "reverse_sort", "sort",     "unique"};

void refuse_variants(std::string_view function, const Arguments& arguments, size_t from = 0) {
  for (size_t i = from; i < arguments.size(); ++i) {
    if (!db::TypeVisitor::Contains(arguments[i]->return_type, is_variant)) continue;
    throw db::BinderException(str(
        "variants cannot be compared, as {} would; cast first, as in v.price::DOUBLE", function));
  }
}

void check_aggregate(const std::string& name, bool is_distinct, const Arguments& arguments) {
  if (is_distinct) refuse_variants("DISTINCT", arguments);
  refuse_variants(name, arguments, kCarryingAggregates.contains(name) ? 1 : 0);
}

// Empty unless it is a constant.
std::string text_of(const db::Expression& argument) {
  if (argument.GetExpressionClass() != db::ExpressionClass::BOUND_CONSTANT) return "";
  return argument.Cast<db::BoundConstantExpression>().value.ToString();
}

void check_function(const db::BoundFunctionExpression& call) {
  const std::string_view name = call.function.name;
  const bool is_of_list = name.starts_with("list_") || name.starts_with("array_");
  const std::string_view action = is_of_list ? name.substr(name.find('_') + 1) : name;
  if (kComparingFunctions.contains(action)) refuse_variants(name, call.children);
  if ((action == "aggregate" || action == "aggr") && call.children.size() > 1) {
    check_aggregate(to_lower(text_of(*call.children[1])), false, call.children);
  }
  // What unnest makes of a struct. Our own extractions have another name by now.
  if (name.starts_with("struct_extract") && is_variant(call.children.at(0)->return_type)) {
    throw db::BinderException("a variant cannot be unnested; cast first, as in v.items::VARIANT[]");
  }
}

// Null unless it takes the key straight from a variant column, and nothing of it has a place in the
// query, as it would if the user had written it.
const db::Expression* column_under_star(const db::Expression& selected, std::string_view key) {
  if (selected.GetExpressionClass() != db::ExpressionClass::BOUND_FUNCTION) return nullptr;
  const Arguments& arguments = selected.Cast<db::BoundFunctionExpression>().children;
  const auto is_written = [](const auto& part) { return part->GetQueryLocation().IsValid(); };
  const bool matches =
      arguments.size() == 2 && is_variant(arguments[0]->return_type) &&
      arguments[0]->GetExpressionClass() == db::ExpressionClass::BOUND_COLUMN_REF &&
      text_of(*arguments[1]) == key && !is_written(&selected) &&
      std::ranges::none_of(arguments, is_written);
  return matches ? arguments[0].get() : nullptr;
}

}  // namespace

void refuse_misuse_of_variants(const db::Expression& expression) {
  if (expression.GetExpressionClass() == db::ExpressionClass::BOUND_FUNCTION) {
    check_function(expression.Cast<db::BoundFunctionExpression>());
  } else if (expression.GetExpressionClass() == db::ExpressionClass::BOUND_AGGREGATE) {
    const auto& call = expression.Cast<db::BoundAggregateExpression>();
    check_aggregate(call.function.name, call.IsDistinct(), call.children);
  } else if (expression.GetExpressionClass() == db::ExpressionClass::BOUND_WINDOW) {
    const auto& call = expression.Cast<db::BoundWindowExpression>();
    if (call.aggregate) check_aggregate(call.aggregate->name, call.distinct, call.children);
  }
}

// DuckDB expands v.* to the two parts of our struct, as if they were keys.
void refuse_star_of_variant(const Arguments& selected) {
  for (size_t i = 1; i < selected.size(); ++i) {
    const db::Expression* first = column_under_star(*selected[i - 1], "metadata");
    const db::Expression* second = column_under_star(*selected[i], "value");
    if (first == nullptr || second == nullptr || !first->Equals(*second)) continue;
    throw db::BinderException("a variant has no columns for .* to list; name them, as in v.price");
  }
}

}  // namespace nunatak
