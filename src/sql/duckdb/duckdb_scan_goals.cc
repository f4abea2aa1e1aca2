// Finds the scans that feed only a top-N, or only counts and extremes. The plan stays as it is.

#include <duckdb/optimizer/optimizer_extension.hpp>
#include <duckdb/planner/expression/bound_aggregate_expression.hpp>
#include <duckdb/planner/expression/bound_columnref_expression.hpp>
#include <duckdb/planner/operator/logical_aggregate.hpp>
#include <duckdb/planner/operator/logical_get.hpp>
#include <duckdb/planner/operator/logical_top_n.hpp>

#include "kernel/types/traits.h"
#include "sql/duckdb/duckdb_scan.h"

namespace nunatak {
namespace {

using Kind = db::LogicalOperatorType;

constexpr db::idx_t kMaxTopRows = 10'000;

// What lies below an operator, if that is only projections, perhaps a filter, and a table's scan.
struct Input {
  explicit Input(db::LogicalOperator& consumer) {
    db::LogicalOperator* step = consumer.children.at(0).get();
    for (; step->type == Kind::LOGICAL_PROJECTION; step = step->children[0].get())
      projections.push_back(step);
    if (step->type == Kind::LOGICAL_FILTER) filter = std::exchange(step, step->children[0].get());
    if (step->type != Kind::LOGICAL_GET) return;
    get = &step->Cast<db::LogicalGet>();
    if (get->function.name != kScanFunction || get->dynamic_filters) return;
    auto& binding = get->bind_data->Cast<ScanBinding>();
    if (binding.relation->reads_in_part) scan = &binding;
  }

  // Null unless the expression is one of the table's columns, of a scalar type.
  const Field* column(const db::Expression& expression) const {
    const auto position = [](const db::Expression& value) -> std::optional<size_t> {
      if (value.GetExpressionClass() != db::ExpressionClass::BOUND_COLUMN_REF) return std::nullopt;
      return value.Cast<db::BoundColumnRefExpression>().binding.column_index;
    };
    auto index = position(expression);
    for (const db::LogicalOperator* projection : projections) {
      if (index) index = position(*projection->expressions.at(*index));
    }
    if (!index) return nullptr;
    const db::column_t id = get->GetColumnIds().at(*index).GetPrimaryIndex();
    const Field* field = db::IsVirtualColumn(id) ? nullptr : scan->field(id);
    // Writers disagree on the order of UUIDs, so their bounds say nothing.
    const bool is_ordered = field && is_scalar(field->type) && field->type.id != TypeId::kUuid;
    return is_ordered ? field : nullptr;
  }

  std::vector<const db::LogicalOperator*> projections;
  const db::LogicalOperator* filter = nullptr;
  const db::LogicalGet* get = nullptr;
  ScanBinding* scan = nullptr;  // Null if the input is anything else.
};

void note_top_rows(db::ClientContext& context, db::LogicalTopN& top) {
  const Input input(top);
  if (!input.scan || top.limit == 0 || top.limit > kMaxTopRows || top.offset > kMaxTopRows) return;
  const db::BoundOrderByNode& order = top.orders.at(0);
  const Field* key = input.column(*order.expression);
  if (key == nullptr) return;
  if (input.filter != nullptr) {
    const FilterConverter converter = input.scan->converter(context, input.get->GetColumnIds());
    for (const auto& condition : input.filter->expressions) {
      auto exact = converter.exact(*condition);
      if (!exact) return;
      input.scan->hint.operands.push_back(std::move(*exact));
    }
  }
  input.scan->read.goal = TopRows{key->id, order.type == db::OrderType::DESCENDING,
                                  order.null_order == db::OrderByNullType::NULLS_FIRST,
                                  static_cast<int64_t>(top.limit + top.offset)};
}

void note_aggregates(db::LogicalAggregate& aggregation) {
  const Input input(aggregation);
  if (!input.scan || input.filter != nullptr) return;
  Aggregates goal;
  const auto note = [&](std::set<int>& ids, const db::Expression& expression) {
    const Field* field = input.column(expression);
    if (field != nullptr) ids.insert(field->id);
    return field != nullptr;
  };
  for (const auto& group : aggregation.groups) {
    if (!note(goal.keys, *group)) return;
  }
  for (const auto& expression : aggregation.expressions) {
    const auto& call = expression->Cast<db::BoundAggregateExpression>();
    const std::string& name = call.function.name;
    if (call.filter || call.order_bys || call.IsDistinct()) return;
    if (name == "count_star") {
      goal.counts_rows = true;
      continue;
    }
    auto* ids = name == "min"     ? &goal.minima
                : name == "max"   ? &goal.maxima
                : name == "count" ? &goal.counted
                                  : nullptr;
    if (ids == nullptr || call.children.size() != 1 || !note(*ids, *call.children[0])) return;
  }
  input.scan->read.goal = std::move(goal);
}

void note_goals(db::ClientContext& context, db::LogicalOperator& plan) {
  for (auto& child : plan.children) note_goals(context, *child);
  if (plan.type == Kind::LOGICAL_TOP_N) note_top_rows(context, plan.Cast<db::LogicalTopN>());
  if (plan.type == Kind::LOGICAL_AGGREGATE_AND_GROUP_BY)
    note_aggregates(plan.Cast<db::LogicalAggregate>());
}

}  // namespace

void tell_scans_their_goals(db::DatabaseInstance& database) {
  db::OptimizerExtension extension;
  extension.optimize_function = [](db::OptimizerExtensionInput& input,
                                   db::unique_ptr<db::LogicalOperator>& plan) {
    note_goals(input.context, *plan);
    note_variant_paths(*plan);
    share_dictionaries_if_safe(*plan);
  };
  db::OptimizerExtension::Register(database.config, std::move(extension));
}

}  // namespace nunatak
