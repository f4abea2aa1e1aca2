#include "kernel/plan/file_stats.h"
#include "rows/read/read_goal.h"

namespace nunatak {

KnownColumn::KnownColumn(const TableMetadata& table, const FileTask& task, const Field& field) {
  const DataFile& file = task.entry.file;
  const auto& spec = table.spec(file.spec_id).fields;
  for (size_t i = 0; i < spec.size() && !is_partition; ++i) {
    if (spec[i].source_id != field.id || spec[i].transform != Transform()) continue;
    is_partition = true;
    stats = ColumnStats::of(file.partition[i]);
    values = file.partition[i].is_null() ? 0 : file.record_count;
  }
  if (!is_partition) {
    const ColumnMetrics metrics = file.metrics_of(field.id);
    stats = stats_from_metrics(field.type, false, file.record_count, metrics);
    if (metrics.nulls >= 0 && metrics.nulls <= file.record_count)
      values = file.record_count - metrics.nulls.value_or(0);
  }
  stats.may_have_nans &= is_floating(field.type);
}

}  // namespace nunatak
