// Finds in a plan the paths of variants that it reads, and those that it filters by.

#include <duckdb/planner/expression/list.hpp>
#include <duckdb/planner/expression_iterator.hpp>
#include <duckdb/planner/operator/logical_get.hpp>

#include "kernel/expr/predicate.h"
#include "kernel/types/traits.h"
#include "sql/duckdb/duckdb_scan.h"
#include "sql/duckdb/types/duckdb_variant.h"

namespace nunatak {
namespace {

using Class = db::ExpressionClass;
using Kind = db::LogicalOperatorType;

struct NamedPath {
  db::ColumnBinding column;
  VariantPath keys;  // Up to the first index, if it has any.
  bool has_index = false;
};

// Empty unless it is a variant column, or a constant path into one.
std::optional<NamedPath> path_named_by(const db::Expression& expression) {
  if (!is_variant(expression.return_type)) return std::nullopt;
  if (expression.GetExpressionClass() == Class::BOUND_COLUMN_REF)
    return NamedPath{expression.Cast<db::BoundColumnRefExpression>().binding};
  if (expression.GetExpressionClass() != Class::BOUND_FUNCTION) return std::nullopt;
  const auto& call = expression.Cast<db::BoundFunctionExpression>();
  const bool is_item = call.function.name == kItemFunction;
  if ((!is_item && call.function.name != "variant_get") ||
      call.children[1]->GetExpressionClass() != Class::BOUND_CONSTANT) {
    return std::nullopt;
  }
  const db::Value& argument = call.children[1]->Cast<db::BoundConstantExpression>().value;
  auto path = argument.IsNull() ? std::nullopt : path_named_by(*call.children[0]);
  if (!path) return std::nullopt;
  std::vector<VariantView::Step> steps{int64_t{0}};
  if (argument.type().id() == db::LogicalTypeId::VARCHAR) {
    const std::string& text = db::StringValue::Get(argument);
    steps = {text};
    if (!is_item && !tolerating({kInvalidArgument}, [&] { steps = parse_variant_path(text); }))
      return std::nullopt;
  }
  for (const VariantView::Step& step : steps) {
    path->has_index |= std::holds_alternative<int64_t>(step);
    if (!path->has_index) path->keys.push_back(std::get<std::string>(step));
  }
  return path;
}

void collect_paths(const db::Expression& expression, std::vector<NamedPath>& paths) {
  if (auto path = path_named_by(expression)) return paths.push_back(std::move(*path));
  db::ExpressionIterator::EnumerateChildren(
      expression, [&](const db::Expression& child) { collect_paths(child, paths); });
}

// `paths` are those that the operators above name. They tell all only if a projection or an
// aggregate among those ends the columns' way: other operators take columns by their places.
void note_paths(db::LogicalOperator& step, std::vector<NamedPath> paths, bool are_all) {
  if (step.type == Kind::LOGICAL_PROJECTION || step.type == Kind::LOGICAL_AGGREGATE_AND_GROUP_BY) {
    paths.clear();
    are_all = true;
  } else if (step.type == Kind::LOGICAL_GET && are_all) {
    auto& get = step.Cast<db::LogicalGet>();
    for (const NamedPath& path : paths) {
      if (get.function.name != kScanFunction || path.column.table_index != get.table_index)
        continue;
      auto& scan = get.bind_data->Cast<ScanBinding>();
      const db::column_t id = get.GetColumnIds().at(path.column.column_index).GetPrimaryIndex();
      scan.read.variant_paths[scan.field(id)->id].push_back(path.keys);
    }
  }
  are_all &= step.type == Kind::LOGICAL_PROJECTION || step.type == Kind::LOGICAL_FILTER ||
             step.type == Kind::LOGICAL_AGGREGATE_AND_GROUP_BY ||
             step.type == Kind::LOGICAL_COMPARISON_JOIN;
  db::LogicalOperatorVisitor::EnumerateExpressions(
      step, [&](db::unique_ptr<db::Expression>* one) { collect_paths(**one, paths); });
  for (auto& child : step.children) note_paths(*child, paths, are_all);
}

// Puts a reference to column 0 in the place of each cast of a path. False if they differ, or if
// there is another column.
bool replace_casts(db::unique_ptr<db::Expression>& expression,
                   db::unique_ptr<db::Expression>& cast) {
  if (expression->GetExpressionClass() == Class::BOUND_CAST &&
      path_named_by(*expression->Cast<db::BoundCastExpression>().child)) {
    if (cast && !cast->Equals(*expression)) return false;
    cast = std::exchange(expression,
                         db::make_uniq<db::BoundReferenceExpression>(expression->return_type, 0));
    return true;
  }
  bool are_alike = expression->GetExpressionClass() != Class::BOUND_COLUMN_REF;
  db::ExpressionIterator::EnumerateChildren(*expression,
                                            [&](db::unique_ptr<db::Expression>& child) {
                                              are_alike = are_alike && replace_casts(child, cast);
                                            });
  return are_alike;
}

}  // namespace

void note_variant_paths(db::LogicalOperator& plan) { note_paths(plan, {}, false); }

std::optional<VariantFilter> variant_filter_of(const FilterConverter& converter,
                                               const db::Expression& condition) {
  std::vector<NamedPath> paths;
  collect_paths(condition, paths);
  if (paths.empty() || paths[0].has_index) return std::nullopt;
  db::unique_ptr<db::Expression> test = condition.Copy();
  db::unique_ptr<db::Expression> cast;
  const size_t column = converter.positions.at(paths[0].column.column_index);
  if (!replace_casts(test, cast) || !cast || column >= converter.columns.size())
    return std::nullopt;
  Fields value{{.id = 1, .name = "value"}};
  tolerating({kInvalidArgument, kUnsupported},
             [&] { value[0].type = from_duckdb(cast->return_type); });
  if (!is_scalar(value[0].type) || to_duckdb(value[0].type) != cast->return_type)
    return std::nullopt;
  const Expression hint = FilterConverter{converter.context, value, {0}}.hint(*test);
  return VariantFilter{converter.columns[column].id, paths[0].keys, value[0].type,
                       bind_filter(hint, value)};
}

}  // namespace nunatak
