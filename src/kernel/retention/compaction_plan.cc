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
                         policy.most_deleted_share * static_cast<double>(file.record_count)) {
    return "many deleted rows";
  }
  if (std::ssize(task.deletes) >= policy.most_delete_files) return "many delete files";
  return file.size_bytes > policy.most_bytes ? "files too large" : nullptr;
}

void order_groups(std::vector<FileGroup>& groups, const std::string& order) {
  if (order == "none") return;
  std::ranges::stable_sort(groups, {}, [&](const FileGroup& group) {
    const int64_t measure = order.starts_with("bytes") ? group.bytes : std::ssize(group.tasks);
    return order.ends_with("desc") ? -measure : measure;
  });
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
      least_bytes(number_property(options, "min-file-size-bytes").value_or(target_bytes * 3 / 4)),
      most_bytes(size_property(options, "max-file-size-bytes", target_bytes * 9 / 5 + 1)),
      most_group_bytes(size_property(options, "max-file-group-size-bytes", int64_t{100} << 30)),
      least_files(size_property(options, "min-input-files", 5)),
      most_files(size_property(options, "max-files-to-rewrite", INT64_MAX)),
      most_delete_files(number_property(options, "delete-file-threshold").value_or(INT64_MAX)),
      most_deleted_share(share_option(options, "delete-ratio-threshold", "0.3")),
      rewrites_all(flag_property(options, "rewrite-all", false)),
      keeps_sequence_number(flag_property(options, "use-starting-sequence-number", true)),
      drops_dangling(flag_property(options, "remove-dangling-deletes", true)),
      has_partial_progress(flag_property(options, "partial-progress.enabled", false)),
      most_commits(has_partial_progress ? size_property(options, "partial-progress.max-commits", 10)
                                        : 1),
      most_failed_commits(
          number_property(options, "partial-progress.max-failed-commits").value_or(most_commits)),
      job_order(choice_property(options, "rewrite-job-order",
                                {"none", "bytes-asc", "bytes-desc", "files-asc", "files-desc"})) {
  for (const auto& [key, value] : options) {
    if (std::ranges::count(kOptions, key) == 0)
      fail(kInvalidArgument, "there is no option {}{}", excerpt(key), suggestion(key, kOptions));
  }
  if (least_bytes >= target_bytes || most_bytes <= target_bytes) {
    fail(kInvalidArgument,
         "the target size of {} bytes must lie between min-file-size-bytes and max-file-size-bytes",
         target_bytes);
  }
}

std::vector<FileGroup> plan_compaction(const std::vector<TaskPtr>& candidates,
                                       const CompactionPolicy& policy) {
  std::vector<FileGroup> groups;
  std::unordered_map<std::string, size_t> open;
  for (const TaskPtr& task : candidates) {
    const DataFile& file = task->entry.file;
    const char* reason = own_reason(*task, policy);
    if (reason == nullptr && file.size_bytes >= policy.least_bytes) continue;
    const auto [found, is_new] =
        open.try_emplace(file.spec_id == policy.spec_id ? file.partition_key() : "");
    if (is_new || groups[found->second].bytes + file.size_bytes > policy.most_group_bytes) {
      found->second = groups.size();
      groups.emplace_back();
    }
    FileGroup& group = groups[found->second];
    group.tasks.push_back(task);
    group.bytes += file.size_bytes;
    if (reason != nullptr) group.reason = reason;
  }
  for (FileGroup& group : groups) {
    const bool is_enough =
        std::ssize(group.tasks) >= policy.least_files || group.bytes > policy.target_bytes;
    if (group.tasks.size() > 1 && is_enough && group.reason.empty()) group.reason = "small files";
  }
  std::erase_if(groups, [](const FileGroup& group) { return group.reason.empty(); });
  order_groups(groups, policy.job_order);
  int64_t files_left = policy.most_files;
  for (FileGroup& group : groups) {
    group.tasks.resize(std::min(std::ssize(group.tasks), files_left));
    files_left -= std::ssize(group.tasks);
  }
  std::erase_if(groups, [](const FileGroup& group) { return group.tasks.empty(); });
  return groups;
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
  for (const TaskPtr& task : inventory.data) {
    if (std::ranges::none_of(task->deletes, by_position)) continue;
    DeleteRewrite& all = partitions[task->entry.file.partition_key()].all;
    all.tasks.push_back(task);
    for (const EntryPtr& entry : task->deletes) {
      if (by_position(entry) && seen.insert(entry->file.identity()).second)
        all.deletes.push_back(entry);
    }
  }
  for (const TaskPtr& task : inventory.matching(where)) {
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
        std::ssize(deletes) >= policy.least_files &&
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
