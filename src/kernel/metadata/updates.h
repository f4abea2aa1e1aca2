// A commit as plain data. The two lists mirror the REST spec.
#pragma once

#include <variant>
#include <vector>

#include "kernel/metadata/statistics.h"
#include "kernel/metadata/table_metadata.h"

namespace nunatak {

inline constexpr int kLastAdded = -1;  // As an id: the one that these updates added last.

namespace update {
struct AssignUuid {
  std::string uuid;
};
struct UpgradeFormatVersion {
  int version;
};
struct SetLocation {
  std::string location;
};
// These three take the id of an equal one that the table has, or else a new id.
struct AddSchema {
  Schema schema;
  int last_column_id = 0;  // Only for REST servers, some of which must be told.
};
struct AddSpec {
  PartitionSpec spec;
};
struct AddSortOrder {
  SortOrder order;
};
struct SetCurrentSchema {
  int id = kLastAdded;
};
struct SetDefaultSpec {
  int id = kLastAdded;
};
struct SetDefaultSortOrder {
  int id = kLastAdded;
};
struct AddSnapshot {
  std::shared_ptr<const Snapshot> snapshot;
};
struct SetRef {
  std::string name;
  SnapshotRef ref;
};
struct RemoveRef {
  std::string name;
};
struct SetProperties {
  Properties properties;
};
struct RemoveProperties {
  std::vector<std::string> keys;
};
struct RemoveSnapshots {  // Their statistics go with them.
  std::set<int64_t> ids;
};
struct RemoveSchemas {
  std::set<int> ids;
};
struct RemoveSpecs {
  std::set<int> ids;
};
struct SetStatistics {  // It replaces the snapshot's file of the same kind.
  StatisticsFile file;
};
struct RemoveStatistics {
  int64_t snapshot_id;
  bool of_partitions;
};
struct AddEncryptionKey {
  Json key;  // As table metadata stores it.
};
struct RemoveEncryptionKey {
  std::string id;
};
}  // namespace update

using Update =
    std::variant<update::AssignUuid, update::UpgradeFormatVersion, update::SetLocation,
                 update::AddSchema, update::AddSpec, update::AddSortOrder, update::SetCurrentSchema,
                 update::SetDefaultSpec, update::SetDefaultSortOrder, update::AddSnapshot,
                 update::SetRef, update::RemoveRef, update::SetProperties, update::RemoveProperties,
                 update::RemoveSnapshots, update::RemoveSchemas, update::RemoveSpecs,
                 update::SetStatistics, update::RemoveStatistics, update::AddEncryptionKey,
                 update::RemoveEncryptionKey>;
using Updates = std::vector<Update>;

// Something about the table that must not have changed.
struct Requirement {
  enum class Kind {
    kCreate,
    kUuid,
    kRef,
    kLastColumnId,
    kCurrentSchemaId,
    kLastPartitionId,
    kDefaultSpecId,
    kDefaultSortOrderId,
  };
  bool operator==(const Requirement&) const = default;

  Kind kind;
  std::string name;              // The uuid, or the ref.
  std::optional<int64_t> value;  // Unset for a ref that must not exist.
};

struct Commit {
  std::vector<Requirement> requirements;
  Updates updates;
};

// What must still be true of `base` for these updates to mean what they meant.
std::vector<Requirement> requirements_for(const TableMetadata& base, const Updates& updates);
// Describes the first requirement that `table` breaks; empty if it meets them all.
std::string unmet_requirement(const TableMetadata& table, const std::vector<Requirement>& all);

// Pure. `base_location` goes into the metadata log unless it is empty. Throws kInvalidArgument if
// the result would not be a sound table.
TableMetadata apply_updates(const TableMetadata& base, const std::string& base_location,
                            const Updates& updates, int64_t now_ms);

}  // namespace nunatak
