#include "rows/maintenance/upkeep.h"

#include <unordered_set>

#include "kernel/base/error.h"
#include "kernel/base/text.h"
#include "kernel/metadata/properties.h"
#include "kernel/retention/expiry.h"
#include "kernel/retention/reachable.h"

namespace nunatak {
namespace {

constexpr int64_t kCommitsBetweenVisits = 50;
// At about a kilobyte each, these keep the metadata file under a megabyte.
constexpr int64_t kMaxSnapshots = 600;

bool is_on(const Table& table, std::string_view key) {
  return flag_property(table.properties(), key, true);
}

bool is_looked_after(const Table& table) {
  return is_on(table, "maintenance.enabled") && expires_unasked(table.impl());
}

bool may_expire(const Table& table) {
  return is_on(table, "maintenance.expiry.enabled") && is_on(table, "gc.enabled") &&
         gate_of(table.impl()).ban().empty();
}

// What the table says that it keeps, it keeps.
bool states_retention(const Table& table) {
  const auto main = table.refs().find(kMainBranch);
  return table.properties().contains("history.expire.max-snapshot-age-ms") ||
         table.properties().contains("history.expire.min-snapshots-to-keep") ||
         (main != table.refs().end() && main->second.retention != Retention());
}

std::vector<int64_t> surplus_snapshots(const TableMetadata& table) {
  std::unordered_set<int64_t> needed;
  for (const auto& [name, ref] : table.refs) {
    needed.insert(ref.snapshot_id);
    if (ref.is_tag || name == kMainBranch) continue;
    for (const Snapshot* snapshot : table.ancestry(table.head(name))) needed.insert(snapshot->id);
  }
  std::vector<int64_t> surplus;
  for (int64_t seen = 0; const Snapshot* snapshot : table.ancestry(table.head())) {
    if (++seen > kMaxSnapshots && !needed.contains(snapshot->id)) surplus.push_back(snapshot->id);
  }
  return surplus;
}

}  // namespace

std::string Upkeep::policy_of(const Table& table) {
  if (!is_looked_after(table)) return "";
  std::vector<std::string> deeds;
  if (is_on(table, "maintenance.compaction.enabled")) deeds.emplace_back("compacts small files");
  if (may_expire(table)) {
    deeds.push_back(states_retention(table) ? "expires snapshots as history.expire.* says"
                                            : str("keeps only the last {} snapshots, unless "
                                                  "history.expire.max-snapshot-age-ms is set",
                                                  kMaxSnapshots));
  }
  if (deeds.empty()) return "";
  return str("every {} commits it {}", kCommitsBetweenVisits, join(deeds, ", and "));
}

void Upkeep::after_commit(const Table& table) {
  if (++commits_ % kCommitsBetweenVisits != 0) return;
  const Runtime& runtime = *table.impl().context.runtime;
  try {
    if (!is_looked_after(table)) return;
    for (const MaintenanceStep& step : maintain_in_passing(table).steps) {
      if (step.failed) runtime.warn(str("{} of {}: {}", step.action, table.name(), step.outcome));
    }
    limit_history(table.refresh());
  } catch (const Error& error) {
    if (error.code() == kCancelled) throw;
    runtime.warn(str("the upkeep of {}: {}", table.name(), error.what()));
  }
}

void Upkeep::limit_history(const Table& table) {
  if (!may_expire(table)) return;
  const int64_t now_ms = table.impl().context.runtime->now_ms();
  while (!kept_.empty() && kept_.front().first <= now_ms) {
    FileSet due = std::move(kept_.front().second);
    kept_.pop_front();
    remove_kept_files(table.impl(), std::move(due));
  }
  if (states_retention(table)) return;
  ExpiryPolicy policy = maintenance_policy(true);
  policy.snapshot_ids = surplus_snapshots(table.impl().metadata());
  if (!policy.snapshot_ids.empty())
    kept_.emplace_back(now_ms + kHourMs, expire_keeping_files(table.impl(), policy));
}

}  // namespace nunatak
