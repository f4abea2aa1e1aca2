#include "rows/maintenance/upkeep.h"

#include "kernel/base/error.h"
#include "kernel/base/text.h"
#include "kernel/metadata/properties.h"
#include "kernel/metadata/publications.h"
#include "kernel/retention/commits.h"
#include "kernel/retention/expiry.h"
#include "kernel/retention/reachable.h"
#include "rows/maintenance/surplus.h"

namespace nunatak {
namespace {

constexpr int64_t kCommitsBetweenVisits = 50;
// At about a kilobyte each, these keep the metadata file under a megabyte.
constexpr int64_t kMaxSnapshots = 600;

bool is_on(const Table& table, std::string_view key) {
  return flag_property(table.properties(), key, true);
}

bool is_looked_after(const Table& table) {
  return is_on(table, "maintenance.enabled") && expires_unasked(table.impl()) &&
         !table.impl().backend->maintains(table.impl().metadata());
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
  // Other writers' commits count, and those of an earlier run.
  if (std::ssize(table.impl().metadata().snapshots) < snapshots_left_ + kCommitsBetweenVisits &&
      ++commits_ < kCommitsBetweenVisits)
    return;
  commits_ = 0;
  snapshots_left_ = std::ssize(table.impl().metadata().snapshots);
  const Runtime& runtime = *table.impl().context.runtime;
  try {
    if (!is_looked_after(table)) return;
    for (const MaintenanceStep& step : maintain_in_passing(table).steps) {
      if (step.failed) runtime.warn(str("{} of {}: {}", step.action, table.name(), step.outcome));
    }
    limit_history(table.refresh());
    snapshots_left_ = std::ssize(table.refresh().impl().metadata().snapshots);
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
  const Surplus surplus = surplus_of(table.impl().metadata(), kMaxSnapshots);
  if (surplus.snapshots.empty()) return;
  if (surplus.ancestors != text_property(table.properties(), kAncestorsProperty)) {
    commit_updates(table.impl(),
                   {surplus.ancestors.empty()
                        ? Update(update::RemoveProperties{{kAncestorsProperty}})
                        : update::SetProperties{{{kAncestorsProperty, surplus.ancestors}}}});
  }
  ExpiryPolicy policy = maintenance_policy(true);
  policy.snapshot_ids = surplus.snapshots;
  kept_.emplace_back(now_ms + kHourMs, expire_keeping_files(table.impl(), policy));
}

}  // namespace nunatak
