#include "kernel/plan/file_stats.h"

#include <algorithm>

#include "kernel/types/transforms.h"
#include "kernel/types/values.h"

namespace nunatak {
namespace {

// The first partition field on the condition's column that can tell decides.
template <typename StatsOfField>
Match judge_by_spec(const Condition& condition, const PartitionSpec& spec, StatsOfField stats_of) {
  for (size_t i = 0; i < spec.fields.size(); ++i) {
    const PartitionField& field = spec.fields[i];
    if (field.source_id != condition.field_id) continue;
    const Match match = judge(condition, field.transform, stats_of(i));
    if (match != Match::kSome) return match;
  }
  return Match::kSome;
}

Value decode(const Type& type, const std::optional<std::string>& bound) {
  return bound ? decode_bound(type, *bound) : Value();
}

}  // namespace

ColumnStats stats_from_metrics(const Type& type, bool in_struct, int64_t record_count,
                               const ColumnMetrics& metrics) {
  if (record_count == 0) return {{}, {}, false, false, false};
  if (type.is_nested()) return {};
  const bool all_null = record_count > 0 && metrics.nulls == record_count;
  const bool all_nan = record_count > 0 && metrics.nans == record_count;
  return {
      .lower = decode(type, metrics.lower),
      .upper = decode(type, metrics.upper),
      // Java's ORC and Avro writers do not count the rows in which the struct itself is null.
      .may_have_nulls = metrics.nulls != 0 || in_struct,
      .may_have_nans = metrics.nans != 0 && !all_null,
      .may_have_values = !all_null && !all_nan,
  };
}

Match match_manifest(const Predicate& filter, const TableMetadata& table,
                     const ManifestFile& manifest) {
  const PartitionSpec& spec = table.spec(manifest.spec_id);
  const bool summarised = manifest.partitions && manifest.partitions->size() == spec.fields.size();
  return evaluate(filter, [&](const Condition& condition) {
    if (!summarised) return Match::kSome;
    return judge_by_spec(condition, spec, [&](size_t i) {
      const FieldSummary& summary = (*manifest.partitions)[i];
      const Type type = result_type(spec.fields[i].transform, condition.type);
      ColumnStats stats{decode(type, summary.lower), decode(type, summary.upper),
                        summary.contains_null, summary.contains_nan != false,
                        summary.lower || summary.upper};
      // No null, NaN or value at all is a writer that left out the bounds.
      if (!stats.may_have_nulls && summary.contains_nan != true) stats.may_have_values = true;
      return stats;
    });
  });
}

Match judge_partition(const Condition& condition, const PartitionSpec& spec, const DataFile& file) {
  return judge_by_spec(condition, spec,
                       [&](size_t i) { return ColumnStats::of(file.partition[i]); });
}

Match judge_file(const Condition& condition, const PartitionSpec& spec, const DataFile& file,
                 const MetricsLookup& metrics) {
  const Match by_partition = judge_partition(condition, spec, file);
  if (by_partition != Match::kSome) return by_partition;
  // A delete file says nothing of the other columns of the rows that it deletes.
  if (file.content != Content::kData &&
      std::ranges::count(file.equality_ids, condition.field_id) == 0) {
    return Match::kSome;
  }
  return judge(condition,
               stats_from_metrics(condition.type, condition.in_struct,
                                  file.content == Content::kData ? file.record_count : -1,
                                  metrics(condition.field_id)));
}

bool may_match(const Predicate& filter, const TableMetadata& table, const DataFile& file) {
  const PartitionSpec& spec = table.spec(file.spec_id);
  const MetricsLookup metrics = [&](int id) { return file.metrics_of(id); };
  return evaluate(filter, [&](const Condition& condition) {
           return judge_file(condition, spec, file, metrics);
         }) != Match::kNone;
}

}  // namespace nunatak
