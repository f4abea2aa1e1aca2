// Saying the same deletes in fewer, or cheaper, files.

#include "kernel/io/concurrency.h"
#include "kernel/retention/commits.h"
#include "kernel/types/reserved_fields.h"
#include "rows/deletes/delete_cache.h"
#include "rows/deletes/delete_files.h"
#include "rows/maintenance/compaction.h"
#include "rows/read/task_reader.h"

namespace nunatak {
namespace {

bool is_by_equality(const EntryPtr& entry) {
  return entry->file.content == Content::kEqualityDeletes;
}

void add_earlier_positions(const Inventory& inventory, const std::vector<TaskPtr>& tasks,
                           std::vector<PositionSet>& positions) {
  DeleteCache earlier(inventory.context, inventory.table, inventory.table->schema().fields);
  for_each_file(*inventory.context.io, *inventory.context.runtime, inventory.table->location,
                tasks.size(), [&](size_t i) {
                  positions[i].add_all(earlier.positions(tasks[i]->entry.file, tasks[i]->deletes));
                });
}

// `change` removes the old delete files. Each task gets its positions in a new one.
RewriteResult restate(const LoadedTable& table, const Inventory& inventory, FileChange change,
                      const std::vector<TaskPtr>& tasks, std::vector<PositionSet>& positions) {
  if (change.removed.empty()) return {};
  change.read = table.state.metadata;
  change.guard.rules = rules_for({});
  std::vector<DeletedRows> deleted;
  std::unordered_set<std::string> paths;
  for (size_t i = 0; i < tasks.size(); ++i) {
    if (positions[i].size() == 0) continue;
    deleted.push_back({&tasks[i]->entry.file, &positions[i]});
    change.guard.touched.emplace_back(tasks[i], &tasks[i]->entry);
    paths.insert(tasks[i]->entry.file.path);
  }
  refuse_twins(inventory, paths);
  NewFiles files(table.context, change.read);
  change.added = write_position_deletes(files, std::move(deleted));
  RewriteResult result{.removed_delete_files = std::ssize(change.removed),
                       .added_delete_files = std::ssize(change.added)};
  for (const EntryPtr& entry : change.removed) result.removed_bytes += stored_bytes(entry->file);
  for (const DataFile& file : change.added) result.added_bytes += stored_bytes(file);
  files.keep();  // From here the commit answers for them.
  commit_change(table, {}, std::move(change));
  return result;
}

// For each task, the rows that only its equality deletes remove.
std::vector<PositionSet> find_equal_rows(const Inventory& inventory,
                                         const std::vector<TaskPtr>& tasks) {
  std::vector<TaskPtr> searches;
  std::unordered_map<const FileTask*, size_t> numbers;
  for (const TaskPtr& task : tasks) {
    auto search = std::make_shared<FileTask>(task->entry, std::vector<EntryPtr>(), Predicate(),
                                             std::vector<EntryPtr>(), task->counted_columns);
    for (const EntryPtr& entry : task->deletes)
      (is_by_equality(entry) ? *search->deleted_by : search->deletes).push_back(entry);
    numbers[search.get()] = searches.size();
    searches.push_back(std::move(search));
  }
  std::vector<PositionSet> positions(tasks.size());
  std::mutex mutex;
  TaskRead read{
      inventory.context, inventory.table, inventory.table->schema().fields, {reserved::position()}};
  read.then = [&](const TaskPtr& task, const Batch& batch) {
    const std::lock_guard lock(mutex);
    PositionSet& found = positions[numbers.at(task.get())];
    for (const int64_t row :
         std::span(batch->column_data(0)->GetValues<int64_t>(1), batch->num_rows()))
      found.add(row);
    return Batch();
  };
  count_rows(read_tasks(std::move(read), each_of(searches)));
  return positions;
}

RewriteResult merge_position_deletes(const LoadedTable& table, const RewriteOptions& options) {
  const CompactionPolicy policy(table.metadata(), options.options);
  const Inventory inventory(table.context, table.state.metadata, table.metadata().head());
  const DeleteRewrite plan = plan_delete_rewrite(inventory, options.where, policy);
  std::vector<PositionSet> positions(plan.tasks.size());
  add_earlier_positions(inventory, plan.tasks, positions);
  return restate(table, inventory, {.removed = plan.deletes, .is_compaction = true}, plan.tasks,
                 positions);
}

RewriteResult restate_by_position(const LoadedTable& table) {
  const Inventory inventory(table.context, table.state.metadata, table.metadata().head());
  // Not a `replace`: a compaction that is running counts on these deletes to reach its new files,
  // and Java looks for conflicts only in other operations.
  FileChange change;
  std::ranges::copy_if(inventory.deletes, std::back_inserter(change.removed), is_by_equality);
  std::vector<TaskPtr> candidates;
  std::ranges::copy_if(
      inventory.with_deletes, std::back_inserter(candidates),
      [](const TaskPtr& task) { return std::ranges::any_of(task->deletes, is_by_equality); });
  std::vector<PositionSet> found = find_equal_rows(inventory, candidates);

  std::vector<TaskPtr> tasks;
  std::vector<PositionSet> positions;
  for (size_t i = 0; i < candidates.size(); ++i) {
    if (found[i].size() == 0) continue;
    tasks.push_back(candidates[i]);
    positions.push_back(std::move(found[i]));
  }
  // A file's new deletes take the place of those that were tied to it.
  add_earlier_positions(inventory, tasks, positions);
  for (const TaskPtr& task : tasks) {
    std::ranges::copy_if(task->deletes, std::back_inserter(change.removed),
                         [](const EntryPtr& entry) { return entry->file.target().has_value(); });
  }
  return restate(table, inventory, std::move(change), tasks, positions);
}

}  // namespace

RewriteResult rewrite_position_delete_files(const Table& table, const RewriteOptions& options) {
  RewriteResult result;
  try_on_newest(table.impl().newest(), [&](const LoadedTable& now, bool) {
    result = merge_position_deletes(now, options);
  });
  return result;
}

RewriteResult convert_equality_deletes(const Table& table) {
  RewriteResult result;
  try_on_newest(table.impl().newest(),
                [&](const LoadedTable& now, bool) { result = restate_by_position(now); });
  return result;
}

}  // namespace nunatak
