#include "rows/table/edits/column_rewrite.h"

#include "kernel/base/text.h"
#include "kernel/metadata/evolution.h"
#include "kernel/plan/changes.h"
#include "kernel/types/fit.h"
#include "rows/arrow/arrow_types.h"
#include "rows/table/edits/row_change.h"

namespace nunatak {

bool is_partition_source(const TableMetadata& table, int field_id) {
  return std::ranges::count(table.spec().fields, field_id, &PartitionField::source_id) > 0;
}

std::string obstacle_to_rewrite(const TableMetadata& table, const Field& column) {
  // There a partition field cannot leave its spec.
  if (is_partition_source(table, column.id) && table.format_version == 1)
    return "the table is partitioned by it, which needs format-version 2";
  for (const auto& [name, ref] : table.refs) {
    if (!ref.is_tag && name != kMainBranch)
      return str("the branch {} would lose its values", excerpt(name));
  }
  return "";
}

WriteResult rewrite_column(Transaction& transaction, const std::string& name, const Type& type) {
  const MetadataPtr table = transaction.impl().pending.current();
  const FieldPath path = resolve_name(table->schema().fields, name);
  const Field& old = *path[0];
  const std::string place = "cannot rewrite the column " + excerpt(name);
  if (!is_scalar(old.type))
    fail(kUnsupported, "{}: only a top-level column of a plain type can be", place);
  if (const std::string obstacle = obstacle_to_rewrite(*table, old); !obstacle.empty())
    fail(kInvalidArgument, "{}: {}", place, obstacle);
  if (old.type == type) return {};

  Schema schema = table->schema();
  Field& column = schema.fields[&old - table->schema().fields.data()];
  column.id = table->last_column_id + 1;
  column.type = type;
  column.initial_default = {};
  at_place(place, [&] {
    require_fit(old.type, type);
    column.write_default = fit_value(old.type, old.write_default, type);
  });
  std::ranges::replace(schema.identifier_field_ids, old.id, column.id);
  SortOrder order = table->sort_order();
  for (SortField& field : order.fields) {
    if (field.source_id == old.id)
      field = {
          .source_id = column.id, .descending = field.descending, .nulls_first = field.nulls_first};
  }

  Updates updates{update::AddSchema{schema}, update::SetCurrentSchema{},
                  update::AddSortOrder{order}, update::SetDefaultSortOrder{}};
  if (is_partition_source(*table, old.id)) {
    const std::string terms = describe_spec(table->schema(), table->spec());
    updates.emplace_back(
        update::AddSpec{at_place(place, [&] { return parse_spec(*table, schema, terms); })});
    updates.emplace_back(update::SetDefaultSpec{});
  }
  RowChange change(
      transaction.impl(),
      {.isolation = Isolation::kSerializable, .summary = {{kRewrittenColumnKey, old.name}}},
      std::move(updates));
  const std::vector<TaskPtr> tasks =
      collect(change.plan(Command::kOverwrite, Predicate::always(true)));
  change.delete_files(tasks);
  const Fields fields = change.columns_with_lineage();
  TaskRead read = change.reading(fields);
  read.schema = table->schema().fields;
  std::ranges::copy(read.schema, read.columns.begin());
  read.then = [&, converted = Projection::by_name(*to_arrow(read.columns), fields)](
                  const TaskPtr&, const Batch& batch) {
    return at_place(place, [&] { return converted.apply(batch); });
  };
  return change.finish(fields, read_tasks(std::move(read), each_of(tasks)));
}

}  // namespace nunatak
