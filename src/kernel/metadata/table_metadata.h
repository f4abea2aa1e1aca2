#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "kernel/base/json.h"
#include "kernel/types/fields.h"
#include "nunatak/layout.h"
#include "nunatak/snapshot.h"

namespace nunatak {

inline constexpr int kNewestFormatVersion = 3;
inline const std::string kMainBranch = "main";

// Throws kUnsupported for one that we do not know.
void check_format_version(int version);

// When the main branch moved to a snapshot.
struct HistoryEntry {
  int64_t timestamp_ms = 0;
  int64_t snapshot_id = 0;
};

struct MetadataLogEntry {
  int64_t timestamp_ms = 0;
  std::string file;
};

// One version of a table. Schemas and snapshots are shared between versions, so a copy is cheap.
struct ReadRules;

struct TableMetadata {
  int format_version = 0;  // 0 before the table exists.
  std::string uuid;
  std::string location;
  int64_t last_sequence_number = 0;
  int64_t last_updated_ms = 0;
  int64_t next_row_id = 0;
  Properties properties;

  std::vector<std::shared_ptr<const Schema>> schemas;
  int current_schema_id = -1;
  int last_column_id = 0;
  std::vector<PartitionSpec> specs;
  int default_spec_id = -1;
  int last_partition_id = 999;
  std::vector<SortOrder> sort_orders;
  int default_sort_order_id = -1;

  std::vector<std::shared_ptr<const Snapshot>> snapshots;
  std::map<std::string, SnapshotRef, std::less<>> refs;  // "main" is the current snapshot.
  std::vector<HistoryEntry> snapshot_log;
  std::vector<MetadataLogEntry> metadata_log;

  // Statistics, encryption keys and whatever else we do not interpret, carried through commits.
  std::vector<Json> other_members;
  std::shared_ptr<const ReadRules> read_rules;  // Null unless its catalog has set some.

  // Each throws kNotFound for an unknown id.
  const Schema& schema(int id) const;
  const PartitionSpec& spec(int id) const;
  const SortOrder& sort_order(int id) const;
  const Snapshot& snapshot(int64_t id) const;

  const Schema& schema() const { return schema(current_schema_id); }
  const PartitionSpec& spec() const { return spec(default_spec_id); }
  const SortOrder& sort_order() const { return sort_order(default_sort_order_id); }
  const Schema& schema_of(const Snapshot& snapshot) const;

  const Snapshot* find_snapshot(int64_t id) const;
  const Snapshot* head(std::string_view ref = kMainBranch) const;  // Null if there is no such ref.
  // The snapshot and those ancestors that have not expired, newest first. Null gives none.
  std::vector<const Snapshot*> ancestry(const Snapshot* from) const;
  // What main pointed at then. Throws kNotFound if the log starts later.
  const Snapshot& snapshot_as_of(int64_t timestamp_ms) const;

  // Whether the snapshot belongs to another definition of the table, as one from before a replace
  // does. Read with the current schema, it would give nulls in place of its values.
  bool is_of_another_definition(const Snapshot& snapshot) const;

  // Also finds dropped columns, in the newest schema that has them. Empty if none does.
  FieldPath find_in_any_schema(int field_id) const;
  // The struct that a spec's partition values have. A field of no known type is `unknown`.
  Fields partition_fields(const PartitionSpec& spec) const;
  // The partition fields of all specs together, by id, as metadata tables show them.
  Fields all_partition_fields() const;
  // "name=value/..." with values as `encode` leaves them.
  std::string partition_text(const PartitionSpec& spec, const std::vector<Value>& values,
                             std::string (*encode)(std::string_view)) const;
};

using MetadataPtr = std::shared_ptr<const TableMetadata>;

std::string format_time_ms(int64_t timestamp_ms);

}  // namespace nunatak
