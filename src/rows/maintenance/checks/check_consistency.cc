#include "rows/maintenance/checks/check_consistency.h"

#include <algorithm>
#include <unordered_map>

#include "kernel/base/error.h"
#include "kernel/base/text.h"

namespace nunatak {

void check_consistency(const TableMetadata& table, const Expect& expect) {
  constexpr bool kError = true;
  constexpr bool kWarning = false;
  for (const PartitionSpec& spec : table.specs) {
    for (const PartitionField& field : spec.fields) {
      const bool needs_source =
          spec.id == table.default_spec_id && field.transform.kind != Transform::Kind::kVoid;
      expect(!needs_source || find_field(table.schema().fields, field.source_id),
             str("the partition field {} has no column", excerpt(field.name)), kError);
    }
  }
  std::unordered_map<int64_t, const Snapshot*> by_id;
  for (const auto& snapshot : table.snapshots) {
    expect(by_id.emplace(snapshot->id, snapshot.get()).second,
           str("snapshot {} is there twice", snapshot->id), kError);
  }
  for (const auto& snapshot : table.snapshots) {
    const auto parent = by_id.find(snapshot->parent_id.value_or(-1));
    const bool is_numbered = parent != by_id.end() && parent->second->sequence_number > 0;
    expect(!is_numbered || parent->second->sequence_number < snapshot->sequence_number,
           str("snapshot {} has a sequence number no higher than its parent's", snapshot->id),
           kError);
    const auto has_its_schema = [&](const auto& schema) {
      return snapshot->schema_id.value_or(schema->id) == schema->id;
    };
    expect(std::ranges::any_of(table.schemas, has_its_schema),
           str("the schema of snapshot {} is missing", snapshot->id), kWarning);
    expect(snapshot->first_row_id.value_or(0) <=
                   table.next_row_id - snapshot->added_rows.value_or(0) ||
               table.format_version < 3,
           str("snapshot {} has row ids past next-row-id", snapshot->id), kError);
  }
  const auto& log = table.snapshot_log;
  expect(std::ranges::is_sorted(log, {}, &HistoryEntry::timestamp_ms),
         "the times of its snapshot log step back", kWarning);
  expect(log.empty() || !table.head() || log.back().snapshot_id == table.head()->id,
         "its snapshot log does not end at main", kWarning);
}

}  // namespace nunatak
