#include "kernel/retention/retention.h"

#include <algorithm>

#include "kernel/base/error.h"
#include "kernel/io/path.h"
#include "kernel/metadata/metadata_json.h"
#include "kernel/metadata/ownership.h"
#include "kernel/metadata/properties.h"

namespace nunatak {

std::set<int64_t> current_since(const TableMetadata& table, int64_t time_ms) {
  std::set<int64_t> ids;
  const std::vector<HistoryEntry>& log = table.snapshot_log;
  for (size_t i = 0; i < log.size(); ++i) {
    // A replace that leaves the table empty adds no entry.
    const int64_t left_ms = i + 1 < log.size() ? log[i + 1].timestamp_ms : table.last_updated_ms;
    if (left_ms >= time_ms) ids.insert(log[i].snapshot_id);
  }
  // Some versions of Java clear the log at a replace. Any line's last snapshot may then be the one.
  if ((log.empty() ? table.last_updated_ms : log[0].timestamp_ms) >= time_ms) {
    std::set<int64_t> parents;
    for (const auto& snapshot : table.snapshots) parents.insert(snapshot->parent_id.value_or(0));
    for (const auto& snapshot : table.snapshots) {
      if (!parents.contains(snapshot->id)) ids.insert(snapshot->id);
    }
  }
  return ids;
}

Expired plan_expiry(const TableMetadata& table, const ExpiryPolicy& policy, int64_t now_ms) {
  const auto setting = [&](const char* name, int64_t fallback) {
    const int64_t value =
        number_property(table.properties, str("history.expire.{}", name)).value_or(fallback);
    if (value < 0) fail(kInvalidArgument, "history.expire.{} cannot be negative", name);
    return value;
  };
  if (policy.retain_last.value_or(1) < 1) fail(kInvalidArgument, "retain_last must be at least 1");
  const int64_t usual_cutoff =
      policy.older_than_ms.value_or(now_ms - setting("max-snapshot-age-ms", policy.default_age_ms));
  const int64_t usual_count = policy.retain_last.value_or(setting("min-snapshots-to-keep", 1));

  const auto grace_start = [&](int64_t cutoff) {
    const int64_t start = now_ms - policy.grace_ms;
    if (policy.grace_ms == 0) return INT64_MAX;
    return cutoff <= start ? start : policy.shortens_grace ? cutoff : INT64_MAX;
  };

  Expired expired;
  std::set<int64_t> kept;
  std::set<int64_t> on_a_branch;
  for (const auto& [name, ref] : table.refs) {
    const Snapshot& head = table.snapshot(ref.snapshot_id);
    const Retention& own = ref.retention;
    if (name != kMainBranch && now_ms - head.timestamp_ms > own.max_ref_age_ms.value_or(setting(
                                                                "max-ref-age-ms", INT64_MAX))) {
      expired.refs.push_back(name);
      continue;
    }
    kept.insert(head.id);
    const int64_t cutoff =
        own.max_snapshot_age_ms ? now_ms - *own.max_snapshot_age_ms : usual_cutoff;
    int64_t count_left = own.min_snapshots_to_keep.value_or(usual_count);
    int64_t left_at = INT64_MIN;
    bool keeps = true;
    for (const Snapshot* snapshot : table.ancestry(ref.is_tag ? nullptr : &head)) {
      on_a_branch.insert(snapshot->id);
      keeps &=
          count_left-- > 0 || snapshot->timestamp_ms >= cutoff || left_at >= grace_start(cutoff);
      if (keeps) kept.insert(snapshot->id);
      left_at = snapshot->timestamp_ms;
    }
  }
  // After a replace or a rollback, what was current lately is on no branch, or far down one.
  const auto main = table.refs.find(kMainBranch);
  const auto main_age =
      main != table.refs.end() ? main->second.retention.max_snapshot_age_ms : std::nullopt;
  kept.merge(current_since(table, grace_start(main_age ? now_ms - *main_age : usual_cutoff)));
  for (const auto& snapshot : table.snapshots) {
    // As in Java, a staged or rolled back snapshot stays until it is old.
    const bool is_waiting =
        !on_a_branch.contains(snapshot->id) && snapshot->timestamp_ms >= usual_cutoff;
    const bool is_named = std::ranges::count(policy.snapshot_ids, snapshot->id) > 0;
    if (is_named || (!is_waiting && !kept.contains(snapshot->id)))
      expired.snapshots.insert(snapshot->id);
  }
  return expired;
}

bool was_created_by_nunatak(const LoadedTable& table) {
  const TableMetadata& metadata = table.metadata();
  const Properties& properties = metadata.properties;
  if (properties.contains(kCreatedAtProperty)) return true;
  // The release always set a codec, which PyIceberg does not, and no owner, which Spark does.
  const bool is_since_release = properties.contains(kOwnerProperty) && claim_of(metadata) == 0;
  if (is_since_release || !properties.contains("write.parquet.compression-codec") ||
      properties.contains("owner"))
    return false;
  const auto oldest = std::ranges::min_element(metadata.snapshots, {}, &Snapshot::timestamp_ms);
  if (oldest != metadata.snapshots.end() &&
      text_property((*oldest)->summary, "engine-name") == "nunatak")
    return true;
  const std::string& first =
      metadata.metadata_log.empty() ? table.state.location : metadata.metadata_log[0].file;
  bool wrote_it = false;
  tolerating({kNotFound, kCorrupt, kDenied}, [&] {
    wrote_it = file_name_of(first).starts_with("00000-") &&
               is_written_by_nunatak(Json::parse(read_metadata_text(*table.context.io, first)));
  });
  return wrote_it;
}

bool expires_unasked(const LoadedTable& table) {
  const Properties& properties = table.metadata().properties;
  const auto main = table.metadata().refs.find(kMainBranch);
  const bool states_policy =
      properties.contains("history.expire.max-snapshot-age-ms") ||
      properties.contains("history.expire.min-snapshots-to-keep") ||
      flag_property(properties, "maintenance.enabled", false) ||
      flag_property(properties, "maintenance.expiry.enabled", false) ||
      (main != table.metadata().refs.end() && main->second.retention != Retention());
  return states_policy || was_created_by_nunatak(table) ||
         !table.context.runtime->enforces("unasked-expiry");
}

}  // namespace nunatak
