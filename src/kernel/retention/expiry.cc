#include "kernel/retention/expiry.h"

#include <algorithm>

#include "kernel/base/error.h"
#include "kernel/commit/pending_commit.h"
#include "kernel/manifest/manifest_reader.h"
#include "kernel/manifest/table_keys.h"
#include "kernel/metadata/ownership.h"
#include "kernel/metadata/properties.h"
#include "kernel/metadata/read_rules.h"
#include "kernel/retention/file_set.h"
#include "kernel/retention/load_record.h"
#include "kernel/retention/reachable.h"

namespace nunatak {
namespace {

const auto kIgnore = [](const std::string&, FileKind) {};

// Besides those that snapshots were written with, a schema stays if it is the last to describe a
// dropped column that deletes or partitions still refer to.
Updates unused_layouts(const Context& context, const TableMetadata& table, const Expired& expired) {
  std::vector<const Snapshot*> kept = all_snapshots(table);
  std::erase_if(kept,
                [&](const Snapshot* snapshot) { return expired.snapshots.contains(snapshot->id); });
  std::set<int> specs{table.default_spec_id};
  std::set<int> columns;
  for (const ManifestFile& manifest : Reach(context, false).lists(table, kept, kIgnore)) {
    specs.insert(manifest.spec_id);
    if (!manifest.has_deletes) continue;
    for (ManifestReader reader(context, table, manifest); reader.next();) {
      columns.insert(reader.entry().file.equality_ids.begin(),
                     reader.entry().file.equality_ids.end());
    }
  }
  update::RemoveSpecs unused_specs;
  for (const PartitionSpec& spec : table.specs) {
    if (!specs.contains(spec.id)) unused_specs.ids.insert(spec.id);
    for (const PartitionField& field : spec.fields) {
      if (specs.contains(spec.id)) columns.insert(field.source_id);
    }
  }
  update::RemoveSchemas unused_schemas;
  for (auto schema = table.schemas.rbegin(); schema != table.schemas.rend(); ++schema) {
    const int id = (*schema)->id;
    const bool is_last_to_know = std::erase_if(columns, [&](int column) {
                                   return !find_field(table.schema().fields, column) &&
                                          find_field((*schema)->fields, column);
                                 }) > 0;
    const auto uses_it = [&](const Snapshot* snapshot) {
      return snapshot->schema_id.value_or(id) == id;
    };
    if (id != table.current_schema_id && !is_last_to_know && std::ranges::none_of(kept, uses_it)) {
      unused_schemas.ids.insert(id);
    }
  }
  Updates updates;
  if (!unused_specs.ids.empty()) updates.emplace_back(std::move(unused_specs));
  if (!unused_schemas.ids.empty()) updates.emplace_back(std::move(unused_schemas));
  return updates;
}

FileSet unreachable_files(const LoadedTable& now, const MetadataPtr& earlier,
                          const Expired& expired) {
  const TableMetadata& before = *earlier;
  FileSet unneeded;
  const auto add = [&](const std::string& path, FileKind kind) { unneeded.add(path, kind); };
  const auto spare = [&](const std::string& path, FileKind) { unneeded.erase(path); };
  const TableMetadata& table = now.metadata();
  std::vector<const Snapshot*> gone = all_snapshots(before);
  std::erase_if(
      gone, [&](const Snapshot* snapshot) { return !expired.snapshots.contains(snapshot->id); });

  // What stays must be read in full. What has gone may be missing already.
  Reach reach(now.context, false);
  const std::vector<ManifestFile> kept = reach.lists(table, all_snapshots(table), kIgnore);
  reach.set_lenient(true);
  const std::vector<ManifestFile> dropped = reach.lists(before, gone, add);
  reach.entries(before, dropped, add);
  reach.set_lenient(false);
  if (!dropped.empty()) reach.entries(table, kept, spare);
  for (const ManifestFile& manifest : kept) unneeded.erase(manifest.path);
  for (const auto& snapshot : table.snapshots) unneeded.erase(snapshot->manifest_list);
  for (const StatisticsFile& file : statistics_of(before)) {
    if (expired.snapshots.contains(file.snapshot_id))
      unneeded.add(file.path, FileKind::kStatistics);
  }
  for (const StatisticsFile& file : statistics_of(table)) unneeded.erase(file.path);
  for (const std::string& run : needed_runs(now.context, earlier))
    unneeded.add(run, FileKind::kLoadRecord);
  for (const std::string& run : needed_runs(now.context, now.state.metadata)) unneeded.erase(run);
  return unneeded;
}

Updates updates_for(const LoadedTable& table, const Expired& expired, bool cleans_metadata) {
  const Context& context = table.context;
  const TableMetadata& base = table.metadata();
  Updates updates = repin_for_expiry(context, table.state.metadata, expired.snapshots);
  for (const std::string& name : expired.refs) updates.emplace_back(update::RemoveRef{name});
  if (!expired.snapshots.empty()) {
    updates.emplace_back(update::RemoveSnapshots{expired.snapshots});
    // The history that shows who created it, and when, is about to go.
    if (!base.properties.contains(kCreatedAtProperty) && was_created_by_nunatak(table)) {
      updates.emplace_back(
          update::SetProperties{{{kCreatedAtProperty, std::to_string(known_since_ms(base))}}});
    }
  }
  std::ranges::move(remove_keys_of(base, expired.snapshots), std::back_inserter(updates));
  if (cleans_metadata)
    std::ranges::move(unused_layouts(context, base, expired), std::back_inserter(updates));
  return updates;
}

// Invariants 4 and 5 of kernel/catalog/deletion_gate.h.
void check_may_expire(const LoadedTable& table, const ExpiryPolicy& policy, const Expired& expired,
                      int64_t now_ms) {
  const TableMetadata& metadata = table.metadata();
  check_invariant(!policy.is_unasked || expired.is_empty() || expires_unasked(table),
                  "another engine's history expires only on request", table.title());
  const int64_t start_ms = now_ms - policy.grace_ms;
  const auto is_short = [&](std::optional<int64_t> age_ms) {
    return age_ms < policy.grace_ms && age_ms;
  };
  const auto main = metadata.refs.find(kMainBranch);
  const bool is_waived =
      policy.grace_ms == 0 || policy.older_than_ms > start_ms ||
      is_short(number_property(metadata.properties, "history.expire.max-snapshot-age-ms")) ||
      (main != metadata.refs.end() && is_short(main->second.retention.max_snapshot_age_ms));
  if (is_waived) return;
  for (const int64_t id : current_since(metadata, start_ms)) {
    check_invariant(
        !expired.snapshots.contains(id) || std::ranges::count(policy.snapshot_ids, id) > 0,
        "what was current in the last hour stays", str("snapshot {}", id));
  }
}

int64_t schemas_in(const Updates& updates) {
  for (const Update& each : updates) {
    if (const auto* removal = std::get_if<update::RemoveSchemas>(&each))
      return std::ssize(removal->ids);
  }
  return 0;
}

struct CommittedExpiry {
  LoadedTable after;
  MetadataPtr before;
  Expired expired;
};

CommittedExpiry commit_expiry(const LoadedTable& given, const ExpiryPolicy& policy) {
  const LoadedTable table = given.newest();
  const Context& context = table.context;
  require_key_access(context, table.metadata());
  require_unrestricted(table.metadata());
  for (const int64_t id : policy.snapshot_ids) table.metadata().snapshot(id);
  const int64_t now_ms = context.runtime->now_ms();

  MetadataPtr before;
  Expired expired;
  PendingCommit pending(context, table.backend, table.name, table.state);
  // Another writer may tag a snapshot meanwhile, so each attempt decides anew.
  pending.add_recipe([&](const MetadataPtr& base) {
    if (!flag_property(base->properties, "gc.enabled", true)) {
      fail(kDenied,
           "cannot expire snapshots of {}: gc.enabled is false, so its files may belong to another "
           "table",
           table.title());
    }
    const LoadedTable version{context, table.backend, table.name, {base, table.state.location}};
    before = base;
    expired = policy.is_unasked && !expires_unasked(version) ? Expired()
                                                             : plan_expiry(*base, policy, now_ms);
    check_may_expire(version, policy, expired, now_ms);
    return updates_for(version, expired, policy.clean_expired_metadata);
  });
  const LoadedTable after{context, table.backend, table.name, pending.commit()};
  for (const int64_t id : expired.snapshots) {
    check_invariant(after.metadata().find_snapshot(id) == nullptr,
                    "a snapshot has left the table before its files go", after.title());
  }
  return {after, std::move(before), std::move(expired)};
}

}  // namespace

ExpireResult expire(const LoadedTable& table, const ExpiryPolicy& policy) {
  const auto [after, before, expired] = commit_expiry(table, policy);
  if (expired.snapshots.empty()) return {};
  try {
    using enum FileKind;
    FileSet unneeded = unreachable_files(after, before, expired);
    DeletionGate gate = gate_of(after);
    const int64_t spared = unneeded.keep_deletable(gate);
    if (!gate.ban().empty())
      table.context.runtime->warn(str("no file of {} was deleted: {}", table.title(), gate.ban()));
    std::map<FileKind, int64_t> counts;
    try {
      counts = unneeded.remove(gate);
    } catch (const Error& error) {
      if (error.code() != kDenied || !table.backend->names().can_purge()) throw;
      table.context.runtime->warn(
          str("the files of {} are left to its catalog: {}", table.title(), error.what()));
    }
    return {std::ssize(expired.snapshots),
            counts[kData],
            counts[kPositionDeletes],
            counts[kEqualityDeletes],
            counts[kManifest],
            counts[kManifestList],
            counts[kStatistics],
            spared};
  } catch (const std::exception&) {
    rethrow_at("the snapshots have expired, but their files may be left as orphans");
  }
}

FileSet expire_keeping_files(const LoadedTable& table, const ExpiryPolicy& policy) {
  const auto [after, before, expired] = commit_expiry(table, policy);
  return expired.snapshots.empty() ? FileSet() : unreachable_files(after, before, expired);
}

void remove_kept_files(const LoadedTable& table, FileSet files) {
  const LoadedTable now = table.newest();
  Reach(now.context, false).everything(now.state, [&](const std::string& path, FileKind) {
    files.erase(path);
  });
  DeletionGate gate = gate_of(now);
  files.keep_deletable(gate);
  files.remove(gate);
}

int64_t count_unused_schemas(const LoadedTable& table) {
  const TableMetadata& metadata = table.metadata();
  std::set<int> used{metadata.current_schema_id};
  for (const auto& snapshot : metadata.snapshots)
    used.insert(snapshot->schema_id.value_or(metadata.current_schema_id));
  if (used.size() == metadata.schemas.size()) return 0;
  return schemas_in(unused_layouts(table.context, metadata, {}));
}

int64_t remove_unused_layouts(const LoadedTable& table) {
  int64_t count = 0;
  PendingCommit pending(table.context, table.backend, table.name, table.state);
  pending.add_recipe([&](const MetadataPtr& base) {
    Updates updates = unused_layouts(table.context, *base, {});
    count = schemas_in(updates);
    return updates;
  });
  pending.commit();
  return count;
}

std::vector<std::string> files_freed_by(const LoadedTable& table, const Expired& expired) {
  LoadedTable after = table;
  after.state.metadata = std::make_shared<TableMetadata>(
      apply_updates(table.metadata(), "", updates_for(table, expired, false), 0));
  FileSet unneeded = unreachable_files(after, table.state.metadata, expired);
  DeletionGate gate = gate_of(table);
  unneeded.keep_deletable(gate);
  std::vector<std::string> all;
  for (auto& [kind, paths] : unneeded.by_kind()) std::ranges::move(paths, std::back_inserter(all));
  return all;
}

}  // namespace nunatak
