#include "kernel/commit/restore.h"

#include <algorithm>

#include "kernel/base/error.h"
#include "kernel/manifest/manifest_list.h"
#include "kernel/metadata/metadata_json.h"
#include "kernel/types/transforms.h"

namespace nunatak {
namespace {

struct Version {
  const Snapshot* snapshot = nullptr;  // Null if the table was empty.
  Schema schema;
  PartitionSpec spec;
  SortOrder order;
};

// Null if its file is gone. Past the log's end comes the table itself.
MetadataPtr logged_version(const Context& context, const TableMetadata& table, size_t index) {
  if (index == table.metadata_log.size()) return std::make_shared<TableMetadata>(table);
  MetadataPtr version;
  tolerating({kNotFound},
             [&] { version = read_metadata(*context.io, table.metadata_log[index].file); });
  return version;
}

Version as_in(const TableMetadata& version, const Snapshot* snapshot) {
  return {snapshot, version.schema(), version.spec(), version.sort_order()};
}

template <typename Layout>
bool suits(const Layout& layout, const Schema& schema) {
  return std::ranges::all_of(layout.fields, [&](const auto& field) {
    return field.transform.kind == Transform::Kind::kVoid ||
           find_field(schema.fields, field.source_id) != nullptr;
  });
}

// A snapshot names its schema. Only the metadata file that added it tells the rest for sure.
Version version_of(const Context& context, const TableMetadata& table, const Snapshot& snapshot) {
  const auto& log = table.metadata_log;
  const auto next =
      std::ranges::lower_bound(log, snapshot.timestamp_ms, {}, &MetadataLogEntry::timestamp_ms);
  const MetadataPtr then = logged_version(context, table, next - log.begin());
  const Snapshot* head = then ? then->head() : nullptr;
  if (head != nullptr && head->id == snapshot.id &&
      snapshot.schema_id.value_or(then->current_schema_id) == then->current_schema_id)
    return as_in(*then, &snapshot);

  Version version{&snapshot, table.schema_of(snapshot)};
  if (suits(table.sort_order(), version.schema)) version.order = table.sort_order();
  int64_t newest = -1;
  for (const ManifestFile& manifest : read_manifest_list(context, table, &snapshot)) {
    const PartitionSpec& spec = table.spec(manifest.spec_id);
    if (manifest.has_deletes || manifest.sequence_number <= newest || !suits(spec, version.schema))
      continue;
    newest = manifest.sequence_number;
    version.spec = spec;
  }
  return version;
}

Version version_at(const Context& context, const TableMetadata& table, int64_t time_ms) {
  const auto& log = table.metadata_log;
  const size_t count = std::ranges::upper_bound(log, time_ms, {}, &MetadataLogEntry::timestamp_ms) -
                       log.begin() + (table.last_updated_ms <= time_ms ? 1 : 0);
  const MetadataPtr then = count > 0 ? logged_version(context, table, count - 1) : nullptr;
  // A snapshot is dated a moment before the metadata file that adds it.
  const auto came_since = [&](const HistoryEntry& entry) {
    return entry.timestamp_ms > then->last_updated_ms && entry.timestamp_ms <= time_ms;
  };
  if (!then || std::ranges::any_of(table.snapshot_log, came_since))
    return version_of(context, table, table.snapshot_as_of(time_ms));
  if (then->head() == nullptr) return as_in(*then, nullptr);
  const Snapshot* snapshot = table.find_snapshot(then->head()->id);
  if (snapshot == nullptr) {
    fail(kNotFound, "the table was at snapshot {} at {}, and that has expired", then->head()->id,
         format_time_ms(time_ms));
  }
  return as_in(*then, snapshot);
}

// Later manifests hold the partition values of a widened column in the wider type, and engines
// read all of them by the current schema.
void keep_partition_sources_wide(Fields& fields, const TableMetadata& table) {
  for (Field& field : fields) {
    keep_partition_sources_wide(field.type.fields, table);
    const FieldPath latest = table.find_in_any_schema(field.id);
    if (latest.empty() || field.type.is_nested()) continue;
    const Type& wide = latest.back()->type;
    const auto changes_type = [&](const PartitionField& one) {
      return one.source_id == field.id &&
             result_type(one.transform, wide) != result_type(one.transform, field.type);
    };
    const auto is_affected = [&](const PartitionSpec& spec) {
      return std::ranges::any_of(spec.fields, changes_type);
    };
    if (can_promote(field.type, wide, 2) && std::ranges::any_of(table.specs, is_affected))
      field.type = wide;
  }
}

}  // namespace

Updates restore_version(const Context& context, const TableMetadata& table,
                        const RestoreOptions& wanted) {
  if (wanted.snapshot_id.has_value() == wanted.as_of_ms.has_value())
    fail(kInvalidArgument, "give either a snapshot or a time to restore");
  Version version = wanted.snapshot_id
                        ? version_of(context, table, table.snapshot(*wanted.snapshot_id))
                        : version_at(context, table, *wanted.as_of_ms);
  keep_partition_sources_wide(version.schema.fields, table);

  const auto main = table.refs.find(kMainBranch);
  SnapshotRef ref = main != table.refs.end() ? main->second : SnapshotRef();
  if (version.snapshot != nullptr) ref.snapshot_id = version.snapshot->id;
  Updates updates{update::AddSchema{std::move(version.schema)},   update::SetCurrentSchema{},
                  update::AddSpec{std::move(version.spec)},       update::SetDefaultSpec{},
                  update::AddSortOrder{std::move(version.order)}, update::SetDefaultSortOrder{}};
  updates.push_back(version.snapshot != nullptr ? Update(update::SetRef{kMainBranch, ref})
                                                : update::RemoveRef{kMainBranch});
  return updates;
}

}  // namespace nunatak
