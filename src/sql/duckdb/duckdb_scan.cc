// A Relation as one of DuckDB's table functions: what the planner asks of it.

#include "sql/duckdb/duckdb_scan.h"

#include <duckdb/common/serializer/deserializer.hpp>
#include <duckdb/common/serializer/serializer.hpp>
#include <duckdb/planner/expression/bound_columnref_expression.hpp>
#include <duckdb/planner/expression_iterator.hpp>
#include <duckdb/planner/operator/logical_get.hpp>

#include "kernel/base/text.h"

namespace nunatak {
namespace {

db::unique_ptr<db::FunctionData> bind(db::ClientContext& context, db::TableFunctionBindInput& input,
                                      db::vector<db::LogicalType>& types,
                                      db::vector<std::string>& names) {
  return QueryState::of(context).guarded([&] {
    auto binding = db::make_uniq<ScanBinding>(context, input.inputs[0].GetValue<uint64_t>());
    for (const Field& field : binding->relation->columns) {
      types.push_back(
          at_place("column " + excerpt(field.name), [&] { return to_duckdb(field.type); }));
      names.push_back(field.name);
    }
    db::QueryResult::DeduplicateColumns(names);
    return binding;
  });
}

db::virtual_column_map_t hidden_columns(db::ClientContext&,
                                        db::optional_ptr<db::FunctionData> data) {
  db::virtual_column_map_t columns{{db::COLUMN_IDENTIFIER_EMPTY, {"", db::LogicalType::BOOLEAN}}};
  for (const Field& field : data->Cast<ScanBinding>().relation->hidden) {
    columns.emplace(hidden_id(columns.size() - 1),
                    db::TableColumn(field.name, to_duckdb(field.type)));
  }
  return columns;
}

// The conditions stay in the plan. This sees some that never become table filters, such as an OR
// over two columns.
void note_conditions(db::ClientContext& context, db::LogicalGet& get, db::FunctionData* data,
                     db::vector<db::unique_ptr<db::Expression>>& conditions) {
  auto& binding = data->Cast<ScanBinding>();
  const FilterConverter converter = binding.converter(context, get.GetColumnIds());
  for (const auto& condition : conditions) {
    binding.hint.operands.push_back(converter.hint(*condition));
    if (auto filter = variant_filter_of(converter, *condition))
      binding.read.variant_filters.push_back(std::move(*filter));
    binding.conditions += condition->ToString() + ";";
  }
}

// A test of one column of strings is made there once for each value of a dictionary.
bool is_best_in_scan(db::ClientContext&, const db::LogicalGet&, db::Expression& test) {
  bool is_of_strings = true;
  db::ExpressionIterator::VisitExpression<db::BoundColumnRefExpression>(
      test, [&](const db::BoundColumnRefExpression& column) {
        is_of_strings &= column.return_type == db::LogicalType::VARCHAR;
      });
  return is_of_strings && !test.CanThrow() && !test.IsVolatile() && is_safe_on_any_value(test);
}

// DuckDB runs scans that serialize alike only once, so those with different hints must differ.
void serialize(db::Serializer& out, const db::optional_ptr<db::FunctionData> data,
               const db::TableFunction&) {
  out.WriteProperty<uint64_t>(100, "source", data->Cast<ScanBinding>().source);
  out.WriteProperty(101, "conditions", data->Cast<ScanBinding>().conditions);
}

db::unique_ptr<db::FunctionData> deserialize(db::Deserializer& in, db::TableFunction&) {
  const auto source = in.ReadProperty<uint64_t>(100, "source");
  in.ReadProperty<std::string>(101, "conditions");
  return db::make_uniq<ScanBinding>(in.Get<db::ClientContext&>(), source);
}

// Only what guides the order of joins. Bounds would let DuckDB skip scans, and so their guards.
db::unique_ptr<db::BaseStatistics> statistics(db::ClientContext&, const db::FunctionData* data,
                                              db::column_t id) {
  const auto& binding = data->Cast<ScanBinding>();
  const Field* field = db::IsVirtualColumn(id) ? nullptr : binding.field(id);
  const auto& counts = binding.relation->distinct_counts;
  if (field == nullptr || !counts.contains(field->id)) return nullptr;
  auto known = db::BaseStatistics::CreateUnknown(to_duckdb(field->type));
  known.SetDistinctCount(counts.at(field->id));
  return known.ToUnique();
}

db::InsertionOrderPreservingMap<std::string> describe(db::TableFunctionToStringInput& input) {
  const auto& binding = input.bind_data->Cast<ScanBinding>();
  db::InsertionOrderPreservingMap<std::string> lines;
  lines["Table"] = binding.relation->name;
  const auto pruning = binding.relation->explain(binding.hint);
  if (!pruning.empty()) lines["Skipped"] = join(pruning, "\n");
  return lines;
}

}  // namespace

db::TableFunction scan_function() {
  db::TableFunction function(kScanFunction, {db::LogicalType::UBIGINT}, nullptr, bind);
  set_reading_callbacks(function);
  function.projection_pushdown = function.filter_pushdown = function.filter_prune = true;
  function.pushdown_complex_filter = note_conditions;
  function.pushdown_expression = is_best_in_scan;
  function.get_virtual_columns = hidden_columns;
  function.serialize = serialize;
  function.deserialize = deserialize;
  function.statistics = statistics;
  function.to_string = describe;
  function.cardinality = [](db::ClientContext& context, const db::FunctionData* data) {
    return db::make_uniq<db::NodeStatistics>(QueryState::of(context).guarded(
        [&] { return data->Cast<ScanBinding>().relation->estimate_rows(); }));
  };
  return function;
}

std::optional<Expression> filter_of_plan(db::ClientContext& context, db::LogicalOperator& plan) {
  using Kind = db::LogicalOperatorType;
  if (plan.type == Kind::LOGICAL_PROJECTION) return filter_of_plan(context, *plan.children[0]);
  if (plan.type != Kind::LOGICAL_FILTER || plan.children[0]->type != Kind::LOGICAL_GET) {
    return std::nullopt;
  }
  const auto& get = plan.children[0]->Cast<db::LogicalGet>();
  const auto converter = get.bind_data->Cast<ScanBinding>().converter(context, get.GetColumnIds());
  Expression all;
  for (const auto& condition : plan.expressions) {
    auto converted = converter.exact(*condition);
    if (!converted) return std::nullopt;
    all.operands.push_back(std::move(*converted));
  }
  return all;
}

}  // namespace nunatak
