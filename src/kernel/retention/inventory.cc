#include "kernel/retention/inventory.h"

#include <algorithm>

#include "kernel/manifest/manifest_list.h"
#include "kernel/manifest/manifest_reader.h"

namespace nunatak {

Inventory::Inventory(Context given_context, MetadataPtr given_table, const Snapshot* given_snapshot)
    : context(std::move(given_context)),
      table(std::move(given_table)),
      snapshot(given_snapshot),
      manifests(read_manifest_list(context, *table, snapshot)),
      data(collect(plan_snapshot({context, table}, snapshot))) {
  std::ranges::stable_sort(data, {},
                           [](const TaskPtr& task) { return task->entry.sequence_number; });
  for (const ManifestFile& manifest : manifests) {
    if (!manifest.has_deletes) continue;
    for (ManifestReader reader(context, *table, manifest); reader.next();) {
      if (reader.entry().is_live())
        deletes.push_back(std::make_shared<ManifestEntry>(reader.entry()));
    }
  }
}

std::vector<TaskPtr> Inventory::matching(const Expression& where) const {
  const Predicate filter = bind_filter(where, table->schema().fields);
  if (filter.is_true()) return data;
  std::unordered_set<std::string> paths;
  for (const TaskSource tasks = plan_snapshot({context, table, filter}, snapshot);
       const TaskPtr task = tasks();) {
    paths.insert(task->entry.file.path);
  }
  std::vector<TaskPtr> found;
  std::ranges::copy_if(data, std::back_inserter(found),
                       [&](const TaskPtr& task) { return paths.contains(task->entry.file.path); });
  return found;
}

std::vector<EntryPtr> Inventory::dangling_without(
    const std::unordered_set<std::string>& paths) const {
  std::unordered_set<const ManifestEntry*> applied;
  for (const TaskPtr& task : data) {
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
  TableHealth health{.data_files = std::ssize(data),
                     .delete_files = std::ssize(deletes),
                     .manifests = std::ssize(manifests),
                     .snapshots = std::ssize(table->snapshots)};
  for (const int64_t megabytes : {1, 8, 32, 128, 512, 1024})
    health.file_sizes.push_back({megabytes << 20});
  health.file_sizes.push_back({INT64_MAX});
  for (const TaskPtr& task : data) {
    const DataFile& file = task->entry.file;
    std::ranges::upper_bound(health.file_sizes.begin(), health.file_sizes.end() - 1,
                             file.size_bytes, {}, &TableHealth::Bucket::below_bytes)
        ->files += 1;
    health.data_bytes += file.size_bytes;
    health.rows += std::max<int64_t>(0, file.record_count);
  }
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

int64_t rows_known_deleted(const FileTask& task) {
  int64_t rows = 0;
  for (const EntryPtr& entry : task.deletes) {
    if (entry->file.target()) rows += entry->file.record_count;
  }
  return rows;
}

int64_t stored_bytes(const DataFile& file) { return file.content_size.value_or(file.size_bytes); }

}  // namespace nunatak
