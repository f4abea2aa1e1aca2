// What manifests record, put to the evaluator.
#pragma once

#include <functional>

#include "kernel/expr/evaluator.h"
#include "kernel/manifest/entries.h"
#include "kernel/metadata/table_metadata.h"

namespace nunatak {

using MetricsLookup = std::function<ColumnMetrics(int field_id)>;

ColumnStats stats_from_metrics(const Type& type, bool in_struct, int64_t record_count,
                               const ColumnMetrics& metrics);

Match match_manifest(const Predicate& filter, const TableMetadata& table,
                     const ManifestFile& manifest);

// By the partition's values alone.
Match judge_partition(const Condition& condition, const PartitionSpec& spec, const DataFile& file);
// By the partition, then the metrics.
Match judge_file(const Condition& condition, const PartitionSpec& spec, const DataFile& file,
                 const MetricsLookup& metrics);
// For a file that carries its metrics. For a delete file: whether it may delete a matching row.
bool may_match(const Predicate& filter, const TableMetadata& table, const DataFile& file);

}  // namespace nunatak
