#include "kernel/retention/inventory.h"

#include <algorithm>

#include "kernel/manifest/manifest_list.h"
#include "kernel/manifest/manifest_reader.h"

namespace nunatak {

Inventory::Inventory(Context given_context, MetadataPtr given_table, const Snapshot* given_snapshot)
    : context(std::move(given_context)),
      table(std::move(given_table)),
      snapshot(given_snapshot),
      manifests(read_manifest_list(context, *table, snapshot)) {
  std::vector<TableHealth::Bucket>& sizes = of_data_.file_sizes;
  for (const int64_t megabytes : {1, 8, 32, 128, 512, 1024}) sizes.push_back({megabytes << 20});
  sizes.push_back({INT64_MAX});
  for (const TaskSource tasks = data(); const TaskPtr task = tasks();) {
    const DataFile& file = task->entry.file;
    std::ranges::upper_bound(sizes.begin(), sizes.end() - 1, file.size_bytes, {},
                             &TableHealth::Bucket::below_bytes)
        ->files += 1;
    of_data_.data_files += 1;
    of_data_.data_bytes += file.size_bytes;
    of_data_.rows += std::max<int64_t>(0, file.record_count);
    if (!task->deletes.empty()) with_deletes.push_back(task);
  }
  sort_oldest_first(with_deletes);
  for (const ManifestFile& manifest : manifests) {
    if (!manifest.has_deletes) continue;
    for (ManifestReader reader(context, *table, manifest); reader.next();) {
      if (reader.entry().is_live())
        deletes.push_back(std::make_shared<ManifestEntry>(reader.entry()));
    }
  }
}

TaskSource Inventory::data(const Expression& where) const {
  const Predicate filter = bind_filter(where, table->schema().fields);
  return [tasks = plan_snapshot({context, table, filter}, snapshot)]() -> TaskPtr {
    TaskPtr task = tasks();
    if (!task || task->residual.is_true()) return task;
    auto whole = std::make_shared<FileTask>(*task);
    whole->residual = {};
    return whole;
  };
}

std::vector<EntryPtr> Inventory::dangling_without(
    const std::unordered_set<std::string>& paths) const {
  std::unordered_set<const ManifestEntry*> applied;
  for (const TaskPtr& task : with_deletes) {
    if (paths.contains(task->entry.file.path)) continue;
    for (const EntryPtr& entry : task->deletes) applied.insert(entry.get());
  }
  std::unordered_set<std::string> needed;
  // NOLINTNEXTLINE(bugprone-nondeterministic-pointer-iteration-order): it only fills a set.
  for (const ManifestEntry* entry : applied) needed.insert(entry->file.identity());
  std::vector<EntryPtr> dangling;
  std::ranges::copy_if(deletes, std::back_inserter(dangling), [&](const EntryPtr& entry) {
    return !needed.contains(entry->file.identity());
  });
  return dangling;
}

TableHealth Inventory::health() const {
  TableHealth health = of_data_;
  health.delete_files = std::ssize(deletes);
  health.manifests = std::ssize(manifests);
  health.snapshots = std::ssize(table->snapshots);
  const auto count = [&](const std::vector<EntryPtr>& entries, int sign) {
    for (const EntryPtr& entry : entries) {
      const bool by_position = entry->file.content == Content::kPositionDeletes;
      (by_position ? health.deleted_rows : health.equality_deletes) +=
          sign * entry->file.record_count;
    }
  };
  count(deletes, 1);
  count(dangling_without({}), -1);
  health.deleted_rows = std::clamp<int64_t>(health.deleted_rows, 0, health.rows);
  return health;
}

void sort_oldest_first(std::vector<TaskPtr>& tasks) {
  std::ranges::stable_sort(tasks, {},
                           [](const TaskPtr& task) { return task->entry.sequence_number; });
}

int64_t rows_known_deleted(const FileTask& task) {
  int64_t rows = 0;
  for (const EntryPtr& entry : task.deletes) {
    if (entry->file.target()) rows += entry->file.record_count;
  }
  return rows;
}

int64_t stored_bytes(const DataFile& file) { return file.content_size.value_or(file.size_bytes); }

}  // namespace nunatak
