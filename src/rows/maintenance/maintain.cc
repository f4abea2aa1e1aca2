// Decides what a table needs. Rewrites come first and deletions last, and no step leaves work for
// one before it, so a second run finds nothing to do.

#include "kernel/base/error.h"
#include "kernel/base/text.h"
#include "kernel/catalog/home.h"
#include "kernel/commit/regroup.h"
#include "kernel/metadata/properties.h"
#include "kernel/retention/expiry.h"
#include "kernel/retention/orphans.h"
#include "kernel/retention/reachable.h"
#include "rows/maintenance/compaction.h"
#include "rows/maintenance/upkeep.h"

namespace nunatak {
namespace {

constexpr std::string_view kCompactionPrefix = "maintenance.compaction.";

// Rewriting what one compaction made would only make it again.
bool is_settled(const FileGroup& group, const TableMetadata& table, int64_t target_bytes) {
  const ManifestEntry& first = group.tasks[0]->entry;
  const Snapshot* maker = table.find_snapshot(first.snapshot_id);
  // Once that has expired, files with no sequence numbers can be judged only by their sizes.
  const bool seems_compacted = first.file_sequence_number.value_or(0) == 0
                                   ? std::ssize(group.tasks) <= 2 * (group.bytes / target_bytes + 1)
                                   : first.file_sequence_number > first.sequence_number;
  const bool was_compacted = maker ? maker->operation == "replace" : seems_compacted;
  return was_compacted && std::ranges::all_of(group.tasks, [&](const TaskPtr& task) {
           return task->entry.snapshot_id == first.snapshot_id && task->deletes.empty() &&
                  task->entry.file.spec_id == table.default_spec_id;
         });
}

std::string outcome_of(const ExpireResult& done) {
  const int64_t files = done.data_files + done.position_delete_files + done.equality_delete_files +
                        done.manifests + done.manifest_lists + done.statistics_files;
  const std::string spared =
      done.spared_files == 0 ? ""
                             : str("; left {} that the table may not delete", done.spared_files);
  return str("expired {}, and deleted {}{}", counted(done.snapshots, "snapshot"),
             counted(files, "file"), spared);
}

bool is_failed_rewrite(const MaintenanceStep& step) {
  return step.failed && step.action.starts_with("rewrite");
}

// A file waits until the smaller ones together are half its size. So a row is rewritten a few times
// on its way to the target size, and not at every visit.
void leave_out_large_files(FileGroup& group, const CompactionPolicy& policy) {
  const auto size_of = [](const TaskPtr& task) { return task->entry.file.size_bytes; };
  const auto is_clean = [&](const TaskPtr& task) {
    return static_cast<double>(rows_known_deleted(*task)) <
           policy.max_deleted_share * static_cast<double>(task->entry.file.record_count);
  };
  std::vector<TaskPtr>& tasks = group.tasks;
  std::ranges::stable_sort(tasks, {}, size_of);
  while (!tasks.empty() && 3 * size_of(tasks.back()) > 2 * group.bytes && is_clean(tasks.back())) {
    group.bytes -= size_of(tasks.back());
    tasks.pop_back();
  }
  if (std::ssize(tasks) < policy.min_files && std::ranges::all_of(tasks, is_clean)) tasks.clear();
  sort_oldest_first(tasks);
}

class Maintenance {
 public:
  Maintenance(const Table& table, const MaintainOptions& options, bool is_in_passing = false)
      : table_(table), options_(options), is_in_passing_(is_in_passing) {}

  MaintenanceReport run() {
    const auto& catalog = table_.impl().backend;
    if (catalog && catalog->home() != nullptr) catalog->home()->require_in_place();
    look();
    report_.before = report_.after = inventory_->health();
    if (!is_on("maintenance.enabled")) return report_;
    if (catalog && catalog->maintains(metadata())) {
      report_.steps.push_back({.action = "maintain",
                               .outcome = "the catalog compacts, expires and cleans up by itself",
                               .held = true});
      return report_;
    }
    step("convert_equality_deletes", &Maintenance::equality_deletes);
    // Files that move to the current partitioning may leave small ones that are worth a second
    // pass, and deletes that are restated by file may show that one is mostly deleted.
    for (int pass = 0; pass < 4; pass += has_put_off_ ? 0 : 1) {
      const bool has_compacted = step("rewrite_data_files", &Maintenance::data_files);
      const bool has_restated =
          step("rewrite_position_delete_files", &Maintenance::position_deletes);
      if ((!has_compacted && !has_restated) ||
          std::ranges::any_of(report_.steps, is_failed_rewrite))
        break;
    }
    step("rewrite_manifests", &Maintenance::manifests);
    if (!is_in_passing_) step("compute_table_stats", &Maintenance::statistics);
    if (is_on("gc.enabled")) {
      step("expire_snapshots", &Maintenance::snapshots);
      if (!is_in_passing_) step("remove_unused_schemas", &Maintenance::schemas);
      if (table_.impl().backend && options_.remove_orphans)
        step("remove_orphan_files", &Maintenance::orphans);
    }
    report_.after = inventory_->health();
    return report_;
  }

 private:
  struct Work {
    std::string reason;                // Empty if nothing is due.
    std::function<std::string()> run;  // Gives the outcome.
    std::string hold;                  // Why it may not be run, if so.
    std::vector<std::string> files;
  };

  const TableMetadata& metadata() const { return table_.impl().metadata(); }
  bool is_on(std::string_view key, bool usual = true) const {
    return flag_property(metadata().properties, key, usual);
  }
  bool allows_short_retention() const {
    return options_.allow_short_retention || is_on("maintenance.allow-short-retention", false);
  }

  void look() {
    if (!options_.dry_run) table_ = table_.refresh();
    if (inventory_ && inventory_->table == table_.impl().state.metadata) return;
    inventory_.emplace(table_.impl().context, table_.impl().state.metadata, metadata().head());
  }

  // A service may keep listing and deleting to itself, and an old one cannot remove schemas.
  bool is_left_to_catalog(std::string_view action, const Error& error) const {
    const auto& catalog = table_.impl().backend;
    return catalog && action.starts_with("remove_") && catalog->names().can_purge() &&
           (error.code() == kDenied || error.code() == kUnsupported);
  }

  // True if it changed something.
  bool step(const char* action, Work (Maintenance::*plan)()) {
    MaintenanceStep made{action};
    try {
      Work work = (this->*plan)();
      if (work.reason.empty()) return false;
      made.reason = work.reason;
      made.held = !work.hold.empty();
      made.outcome = work.hold;
      if (options_.dry_run) made.files = std::move(work.files);
      if (!options_.dry_run && !made.held) made.outcome = work.run();
    } catch (const Error& error) {
      if (error.code() == kCancelled) throw;
      made.outcome = error.what();
      made.held = is_left_to_catalog(action, error);
      made.failed = !made.held;
    }
    report_.steps.push_back(made);
    look();
    return !options_.dry_run && !made.failed && !made.held;
  }

  CompactionPolicy compaction_policy() const {
    Properties options{{"partial-progress.enabled", "true"}, {"delete-file-threshold", "10"}};
    for (const auto& [key, value] : metadata().properties) {
      if (key.starts_with(kCompactionPrefix)) options[key.substr(kCompactionPrefix.size())] = value;
    }
    options.erase("enabled");
    options.erase("sort-order");
    return {metadata(), options};
  }

  Work equality_deletes() {
    const auto count =
        std::ranges::count(inventory_->deletes, Content::kEqualityDeletes,
                           [](const EntryPtr& entry) { return entry->file.content; });
    if (count == 0 || !is_on("maintenance.compaction.enabled")) return {};
    return {counted(count, "equality delete file") + " to apply in every read", [this] {
              return "wrote " +
                     counted(convert_equality_deletes(table_).added_delete_files, "delete file");
            }};
  }

  Work data_files() {
    if (!is_on("maintenance.compaction.enabled")) return {};
    const CompactionPolicy policy = compaction_policy();
    // No manifest can be written under a transform that we do not know.
    const auto is_frozen = [&](int spec_id) {
      return std::ranges::any_of(metadata().spec(spec_id).fields, [](const PartitionField& field) {
        return field.transform.kind == Transform::Kind::kUnknown;
      });
    };
    if (is_frozen(policy.spec_id)) return {};
    const auto candidates = [&]() -> TaskSource {
      return [&, tasks = inventory_->data()] {
        TaskPtr task = tasks();
        while (task && is_frozen(task->entry.file.spec_id)) task = tasks();
        return task;
      };
    };
    constexpr int64_t kMinHeldFiles = 1000;
    const int64_t room =
        Reservation(table_.impl().context.runtime->memory, Share::kQuarter).limit();
    CompactionPlan plan =
        plan_compaction(candidates, policy, std::max(room / kTaskBytes, kMinHeldFiles));
    std::vector<FileGroup>& groups = plan.groups;
    has_put_off_ = plan.files_put_off > 0 && policy.max_files == INT64_MAX;
    for (FileGroup& group : groups) {
      if (is_in_passing_) leave_out_large_files(group, policy);
    }
    std::erase_if(groups, [&](const FileGroup& group) {
      return group.tasks.empty() || is_settled(group, metadata(), policy.target_bytes);
    });
    std::map<std::string, int64_t> files;
    for (const FileGroup& group : groups) files[group.reason] += std::ssize(group.tasks);
    std::vector<std::string> reasons;
    for (const auto& [reason, count] : files)
      reasons.push_back(str("{} ({})", reason, counted(count, "file")));
    if (has_put_off_ && !reasons.empty())
      reasons.push_back(str("and {} in later passes", counted(plan.files_put_off, "more file")));
    return {join(reasons, ", "), [policy, groups = std::move(groups), this] {
              const std::string order =
                  text_property(metadata().properties, "maintenance.compaction.sort-order");
              const RewriteResult done =
                  compact(table_.impl(), *inventory_, groups, policy, order, options_.executor);
              if (done.removed_data_files == 0 && done.failed_data_files > 0) {
                fail(kConflict, "nothing was compacted: conflicts left {} as they were",
                     counted(done.failed_data_files, "file"));
              }
              if (done.removed_data_files == 0)
                return std::string("nothing was compacted: other writers replaced the files first");
              const std::string left =
                  done.failed_data_files == 0
                      ? ""
                      : str("; conflicts left {} as they were", done.failed_data_files);
              return str("{} became {}{}", counted(done.removed_data_files, "file"),
                         done.added_data_files, left);
            }};
  }

  Work position_deletes() {
    if (!is_on("maintenance.compaction.enabled")) return {};
    const size_t count = plan_delete_rewrite(*inventory_, {}, {metadata(), {}}).deletes.size();
    if (count == 0) return {};
    return {counted(static_cast<int64_t>(count), "position delete file") + " to merge or drop",
            [this] {
              const RewriteResult done = rewrite_position_delete_files(table_);
              return str("{} became {}", counted(done.removed_delete_files, "file"),
                         done.added_delete_files);
            }};
  }

  Work manifests() {
    const auto all =
        manifests_to_regroup(metadata(), inventory_->manifests, metadata().default_spec_id, false);
    int64_t bytes = 0;
    for (const ManifestFile& manifest : all) bytes += manifest.length;
    const int64_t needed = bytes / target_manifest_bytes(metadata()) + 1;
    const int64_t least =
        size_property(metadata().properties, "maintenance.manifests.min-count", 10);
    // Each small manifest is mostly its header, so their bytes overstate what one would need.
    const Snapshot* head = metadata().head();
    const bool is_fresh = head && head->operation == "replace" &&
                          head->summary.contains("manifests-replaced") &&
                          !head->summary.contains("added-data-files");
    if (is_fresh || std::ssize(all) < least || (std::ssize(all) < 2 * needed)) return {};
    return {counted(std::ssize(all), "small manifest"), [this] {
              const ManifestRewriteResult done = rewrite_manifests(table_);
              return str("{} became {}", counted(done.removed_manifests, "manifest"),
                         done.added_manifests);
            }};
  }

  Work statistics() {
    const Snapshot* head = metadata().head();
    if (head == nullptr || !is_on("maintenance.statistics.enabled", false)) return {};
    const auto is_current = [&](const StatisticsFile& file) {
      return !file.of_partitions && file.snapshot_id == head->id;
    };
    if (std::ranges::any_of(statistics_of(metadata()), is_current)) return {};
    return {"the current snapshot has none",
            [this] { return "wrote " + compute_table_stats(table_); }};
  }

  void refuse_short(std::string_view setting, std::optional<int64_t> age_ms, int64_t min_ms) const {
    if (age_ms.value_or(min_ms) >= min_ms || allows_short_retention()) return;
    fail(kInvalidArgument,
         "{} is under {}, which endangers running readers and writers; to allow it, pass "
         "`allow_short_retention` or set maintenance.allow-short-retention",
         setting, min_ms == kHourMs ? "an hour" : "a day");
  }

  Work snapshots() {
    if (!is_on("maintenance.expiry.enabled")) return {};
    const ExpiryPolicy policy = maintenance_policy(options_.is_unasked);
    const Expired expired =
        plan_expiry(metadata(), policy, table_.impl().context.runtime->now_ms());
    if (expired.is_empty()) return {};
    const std::string refs =
        expired.refs.empty() ? "" : " and " + counted(std::ssize(expired.refs), "ref");
    Work work{counted(std::ssize(expired.snapshots), "snapshot") + refs + " past retention",
              [this, policy] { return outcome_of(expire(table_.impl(), policy)); }, ban()};
    if (work.hold.empty() && options_.is_unasked && !expires_unasked(table_.impl())) {
      work.hold =
          str("another engine created the table, and it states no policy. To expire them, "
              "name it or its namespace, as in `nunatak maintain {}`, or set its property "
              "history.expire.max-snapshot-age-ms",
              table_.name());
    }
    if (!work.hold.empty()) return work;

    constexpr std::string_view kAge = "history.expire.max-snapshot-age-ms";
    refuse_short(kAge, number_property(metadata().properties, kAge), kHourMs);
    for (const auto& [name, ref] : metadata().refs)
      refuse_short("the retention of " + excerpt(name), ref.retention.max_snapshot_age_ms, kHourMs);
    if (options_.dry_run && options_.list_files && table_.impl().backend)
      work.files = files_freed_by(table_.impl(), expired);
    return work;
  }

  // Expiry removes them too, but a table may change its columns often and its rows never.
  Work schemas() {
    if (!is_on("maintenance.expiry.enabled") || !table_.impl().backend || !ban().empty() ||
        (options_.is_unasked && !expires_unasked(table_.impl())))
      return {};
    const int64_t count = count_unused_schemas(table_.impl());
    if (count == 0) return {};
    return {counted(count, "schema") + " that no snapshot uses", [this] {
              return "removed " + counted(remove_unused_layouts(table_.impl()), "schema");
            }};
  }

  // Where the catalog deletes by itself, expiry only has to commit.
  std::string ban() const {
    if (!table_.impl().backend) return "";
    const DeletionGate gate = gate_of(table_.impl());
    return gate.is_banned_only_by_storage() ? "" : gate.ban();
  }

  Work orphans() {
    if (!is_on("maintenance.orphans.enabled") || !gate_of(table_.impl()).ban().empty()) return {};
    constexpr std::string_view kAge = "maintenance.orphans.min-age-ms";
    const int64_t age_ms = size_property(metadata().properties, kAge, 3 * kDayMs);
    refuse_short(kAge, age_ms, kDayMs);
    OrphanOptions options{.older_than_ms = table_.impl().context.runtime->now_ms() - age_ms,
                          .dry_run = options_.dry_run,
                          .allow_short_retention = true};
    // Finding them is nearly all the work, so it is not done twice.
    std::vector<std::string> files = remove_orphans(table_.impl(), options, true);
    const int64_t count = std::ssize(files);
    if (count == 0) return {};
    return {counted(count, "old file") + " that no snapshot needs",
            [count] { return "deleted " + counted(count, "file"); }, "", std::move(files)};
  }

  Table table_;
  MaintainOptions options_;
  bool is_in_passing_;
  std::optional<Inventory> inventory_;
  MaintenanceReport report_;
  bool has_put_off_ = false;  // The last plan left files for which memory had no room.
};

}  // namespace

MaintenanceReport maintain(const Table& table, const MaintainOptions& options) {
  return Maintenance(table, options).run();
}

MaintenanceReport maintain_in_passing(const Table& table) {
  MaintainOptions options;
  options.is_unasked = true;
  options.remove_orphans = false;
  return Maintenance(table, options, true).run();
}

}  // namespace nunatak
