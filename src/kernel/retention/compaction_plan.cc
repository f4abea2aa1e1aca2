#include "kernel/retention/compaction_plan.h"

#include <algorithm>

#include "kernel/base/error.h"
#include "kernel/base/text.h"
#include "kernel/metadata/properties.h"

namespace nunatak {
namespace {

// The last five tune Spark's own execution, and change nothing here.
const std::vector<std::string> kOptions{"output-spec-id",
                                        "target-file-size-bytes",
                                        "min-file-size-bytes",
                                        "max-file-size-bytes",
                                        "max-file-group-size-bytes",
                                        "min-input-files",
                                        "max-files-to-rewrite",
                                        "delete-file-threshold",
                                        "delete-ratio-threshold",
                                        "rewrite-all",
                                        "use-starting-sequence-number",
                                        "remove-dangling-deletes",
                                        "partial-progress.enabled",
                                        "partial-progress.max-commits",
                                        "partial-progress.max-failed-commits",
                                        "rewrite-job-order",
                                        "max-concurrent-file-group-rewrites",
                                        "compression-factor",
                                        "shuffle-partitions-per-file",
                                        "var-length-contribution",
                                        "max-output-size"};

double share_option(const Properties& options, std::string_view key, std::string_view fallback) {
  const double share = parse_number<double>(text_property(options, key, fallback)).value_or(0);
  if (!(share > 0 && share <= 1)) fail(kInvalidArgument, "{} must be above 0, and at most 1", key);
  return share;
}

// Why this file is worth rewriting even alone; null if it is not.
const char* own_reason(const FileTask& task, const CompactionPolicy& policy) {
  const DataFile& file = task.entry.file;
  const int64_t deleted = rows_known_deleted(task);
  if (policy.rewrites_all) return "rewrite-all is set";
  if (file.spec_id != policy.spec_id) return "an older partitioning";
  if (deleted > 0 && static_cast<double>(deleted) >=
                         policy.max_deleted_share * static_cast<double>(file.record_count)) {
    return "many deleted rows";
  }
  if (std::ssize(task.deletes) >= policy.max_delete_files) return "many delete files";
  return file.size_bytes > policy.max_bytes ? "files too large" : nullptr;
}

void order_groups(std::vector<FileGroup>& groups, const std::string& order) {
  if (order == "none") return;
  std::ranges::stable_sort(groups, {}, [&](const FileGroup& group) {
    const int64_t measure = order.starts_with("bytes") ? group.bytes : std::ssize(group.tasks);
    return order.ends_with("desc") ? -measure : measure;
  });
}

std::string group_key(const DataFile& file, const CompactionPolicy& policy) {
  return file.spec_id == policy.spec_id ? file.partition_key() : "";
}

// Whether so many small files are worth rewriting for that alone.
bool are_enough(int64_t files, int64_t bytes, const CompactionPolicy& policy) {
  return files > 1 && (files >= policy.min_files || bytes > policy.target_bytes);
}

std::vector<FileGroup> group_files(const std::vector<TaskPtr>& candidates,
                                   const CompactionPolicy& policy) {
  std::vector<FileGroup> groups;
  std::unordered_map<std::string, size_t> open;
  for (const TaskPtr& task : candidates) {
    const DataFile& file = task->entry.file;
    const char* reason = own_reason(*task, policy);
    const auto [found, is_new] = open.try_emplace(group_key(file, policy));
    if (is_new || groups[found->second].bytes + file.size_bytes > policy.max_group_bytes) {
      found->second = groups.size();
      groups.emplace_back();
    }
    FileGroup& group = groups[found->second];
    group.tasks.push_back(task);
    group.bytes += file.size_bytes;
    if (reason != nullptr) group.reason = reason;
  }
  for (FileGroup& group : groups) {
    if (group.reason.empty() && are_enough(std::ssize(group.tasks), group.bytes, policy))
      group.reason = "small files";
  }
  std::erase_if(groups, [](const FileGroup& group) { return group.reason.empty(); });
  order_groups(groups, policy.job_order);
  int64_t files_left = policy.max_files;
  for (FileGroup& group : groups) {
    group.tasks.resize(std::min(std::ssize(group.tasks), files_left));
    files_left -= std::ssize(group.tasks);
  }
  std::erase_if(groups, [](const FileGroup& group) { return group.tasks.empty(); });
  return groups;
}

// After an upgrade, the next commit gives every row its id. Files that were planned before it
// would be rewritten without those ids, so they must all be part of that commit.
bool awaits_row_ids(const TableMetadata& table) {
  return table.format_version > 2 && table.head() != nullptr && !table.head()->first_row_id;
}

}  // namespace

CompactionPolicy::CompactionPolicy(const TableMetadata& table, const Properties& options)
    : spec_id(table
                  .spec(static_cast<int>(std::clamp<int64_t>(
                      number_property(options, "output-spec-id").value_or(table.default_spec_id),
                      -1, INT32_MAX)))
                  .id),
      target_bytes(std::min(
          INT64_MAX / 16, size_property(options, "target-file-size-bytes",
                                        size_property(table.properties,
                                                      "write.target-file-size-bytes", 512 << 20)))),
      min_bytes(number_property(options, "min-file-size-bytes").value_or(target_bytes * 3 / 4)),
      max_bytes(size_property(options, "max-file-size-bytes", target_bytes * 9 / 5 + 1)),
      max_group_bytes(size_property(options, "max-file-group-size-bytes", int64_t{100} << 30)),
      min_files(size_property(options, "min-input-files", 5)),
      max_files(size_property(options, "max-files-to-rewrite", INT64_MAX)),
      max_delete_files(number_property(options, "delete-file-threshold").value_or(INT64_MAX)),
      max_deleted_share(share_option(options, "delete-ratio-threshold", "0.3")),
      rewrites_all(flag_property(options, "rewrite-all", false)),
      keeps_sequence_number(flag_property(options, "use-starting-sequence-number", true)),
      drops_dangling(flag_property(options, "remove-dangling-deletes", true)),
      has_partial_progress(flag_property(options, "partial-progress.enabled", false)),
      max_commits(has_partial_progress && !awaits_row_ids(table)
                      ? size_property(options, "partial-progress.max-commits", 10)
                      : 1),
      max_failed_commits(
          number_property(options, "partial-progress.max-failed-commits").value_or(max_commits)),
      job_order(choice_property(options, "rewrite-job-order",
                                {"none", "bytes-asc", "bytes-desc", "files-asc", "files-desc"})) {
  for (const auto& [key, value] : options) {
    if (std::ranges::count(kOptions, key) == 0)
      fail(kInvalidArgument, "there is no option {}{}", excerpt(key), suggestion(key, kOptions));
  }
  if (min_bytes >= target_bytes || max_bytes <= target_bytes) {
    fail(kInvalidArgument,
         "the target size of {} bytes must lie between min-file-size-bytes and max-file-size-bytes",
         target_bytes);
  }
}

CompactionPlan plan_compaction(const std::function<TaskSource()>& files,
                               const CompactionPolicy& policy, int64_t max_held_files) {
  struct Partition {
    int64_t files = 0;
    int64_t bytes = 0;
    bool has_own_reason = false;
  };
  const auto each_candidate = [&](const std::function<void(TaskPtr, bool has_own_reason)>& visit) {
    for (const TaskSource tasks = files(); TaskPtr task = tasks();) {
      const bool has_own_reason = own_reason(*task, policy) != nullptr;
      if (has_own_reason || task->entry.file.size_bytes < policy.min_bytes)
        visit(std::move(task), has_own_reason);
    }
  };
  std::vector<TaskPtr> held;
  int64_t not_held = 0;
  const auto hold = [&](TaskPtr task) {
    if (std::ssize(held) < max_held_files) return held.push_back(std::move(task));
    ++not_held;
  };
  std::unordered_map<std::string, Partition> partitions;
  each_candidate([&](TaskPtr task, bool has_own_reason) {
    Partition& partition = partitions[group_key(task->entry.file, policy)];
    partition = {partition.files + 1, partition.bytes + task->entry.file.size_bytes,
                 partition.has_own_reason || has_own_reason};
    hold(std::move(task));
  });
  if (std::exchange(not_held, 0) > 0) {
    // Whole partitions first, so that those that are held make groups.
    int64_t room = max_held_files;
    std::erase_if(partitions, [&](const auto& one) {
      const auto& [count, bytes, has_own_reason] = one.second;
      if (!has_own_reason && !are_enough(count, bytes, policy)) return true;
      if (room <= 0) not_held += count;
      return std::exchange(room, room - count) <= 0;
    });
    held.clear();
    each_candidate([&](TaskPtr task, bool) {
      if (partitions.contains(group_key(task->entry.file, policy))) hold(std::move(task));
    });
  }
  sort_oldest_first(held);
  return {group_files(held, policy), not_held};
}

DeleteRewrite plan_delete_rewrite(const Inventory& inventory, const Expression& where,
                                  const CompactionPolicy& policy) {
  struct Partition {
    DeleteRewrite all;
    bool is_chosen = false;
  };
  const auto by_position = [](const EntryPtr& entry) {
    return entry->file.content == Content::kPositionDeletes;
  };
  std::map<std::string, Partition> partitions;
  std::unordered_set<std::string> seen;
  for (const TaskPtr& task : inventory.with_deletes) {
    if (std::ranges::none_of(task->deletes, by_position)) continue;
    DeleteRewrite& all = partitions[task->entry.file.partition_key()].all;
    all.tasks.push_back(task);
    for (const EntryPtr& entry : task->deletes) {
      if (by_position(entry) && seen.insert(entry->file.identity()).second)
        all.deletes.push_back(entry);
    }
  }
  const TaskSource chosen = partitions.empty() ? each_of({}) : inventory.data(where);
  while (const TaskPtr task = chosen()) {
    const auto found = partitions.find(task->entry.file.partition_key());
    if (found != partitions.end()) found->second.is_chosen = true;
  }

  const TableMetadata& table = *inventory.table;
  const bool is_by_file =
      table.format_version > 2 || choice_property(table.properties, "write.delete.granularity",
                                                  {"file", "partition"}) == "file";
  const int64_t target_bytes =
      size_property(table.properties, "write.delete.target-file-size-bytes", 64 << 20);
  const auto is_small = [&](const EntryPtr& entry) {
    return entry->file.size_bytes < target_bytes / 2;
  };
  DeleteRewrite rewrite;
  for (const auto& [key, partition] : partitions) {
    const auto& [deletes, tasks] = partition.all;
    const bool needs_vectors =
        table.format_version > 2 && std::ranges::any_of(deletes, [](const EntryPtr& entry) {
          return !entry->file.is_deletion_vector();
        });
    const bool gets_fewer =
        std::ssize(deletes) >= policy.min_files &&
        (is_by_file ? deletes.size() > tasks.size() : std::ranges::count_if(deletes, is_small) > 1);
    if (!partition.is_chosen || !(policy.rewrites_all || needs_vectors || gets_fewer)) continue;
    rewrite.deletes.insert(rewrite.deletes.end(), deletes.begin(), deletes.end());
    rewrite.tasks.insert(rewrite.tasks.end(), tasks.begin(), tasks.end());
  }
  std::ranges::copy_if(inventory.dangling_without({}), std::back_inserter(rewrite.deletes),
                       by_position);
  return rewrite;
}

}  // namespace nunatak
