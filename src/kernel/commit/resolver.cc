#include "kernel/commit/resolver.h"

#include <algorithm>
#include <unordered_set>

#include "kernel/manifest/manifest_list.h"
#include "kernel/manifest/manifest_reader.h"

namespace nunatak {
namespace {

bool is_data(const EntryPtr& entry) { return entry->file.content == Content::kData; }

bool has_same_definition(const TableMetadata& a, const TableMetadata& b) {
  return a.current_schema_id == b.current_schema_id && a.format_version == b.format_version &&
         a.specs == b.specs;
}

// A file that is listed twice has a null task, since its positions would mean two rows.
std::map<std::string, TaskPtr> tasks_of(const PlanRequest& request, const Snapshot* snapshot,
                                        const RowPlaces& wanted) {
  std::map<std::string, TaskPtr> found;
  for (const TaskSource tasks = plan_snapshot(request, snapshot); const TaskPtr task = tasks();) {
    if (!wanted.contains(task->entry.file.path)) continue;
    const auto [one, is_new] = found.try_emplace(task->entry.file.path, task);
    if (!is_new) one->second = nullptr;
  }
  return found;
}

TaskPtr task_now(const std::map<std::string, TaskPtr>& now, const FileTask& before) {
  const auto found = now.find(before.entry.file.path);
  return found != now.end() ? found->second : nullptr;
}

int64_t count_of(const RowPlaces& places) {
  int64_t count = 0;
  for (const auto& [path, rows] : places) count += rows.positions.size();
  return count;
}

void add_places(RowPlaces& to, const RowPlaces& more) {
  for (const auto& [path, rows] : more)
    to.try_emplace(path, rows.task).first->second.positions.add_all(rows.positions);
}

std::unordered_set<std::string> live_deletes(const Context& context, const TableMetadata& table,
                                             const Snapshot* snapshot) {
  std::unordered_set<std::string> live;
  for (const ManifestFile& manifest : read_manifest_list(context, table, snapshot)) {
    if (!manifest.has_deletes) continue;
    for (ManifestReader reader(context, table, manifest); reader.next();) {
      if (reader.entry().is_live()) live.insert(reader.entry().file.identity());
    }
  }
  return live;
}

}  // namespace

Resolver::Resolver(Context context, std::shared_ptr<RowAccess> rows, RowPlaces deleted,
                   const std::vector<TaskPtr>& rewritten)
    : context_(std::move(context)), rows_(std::move(rows)), deleted_(std::move(deleted)) {
  for (const TaskPtr& task : rewritten) rewritten_.try_emplace(task->entry.file.path, task);
}

std::optional<FileChange> Resolver::resolve(const FileChange& change, const MetadataPtr& table,
                                            const Clashes& clashes,
                                            const std::set<int64_t>& own_snapshots) {
  if (!has_same_definition(*change.read, *table)) return std::nullopt;
  // What a writer removes whole, it has not read by position.
  if (clashes.are_over_files && rewritten_.empty() && std::ranges::any_of(change.removed, is_data))
    return std::nullopt;
  if (!reads_still_hold(change, table, clashes.over_reads)) return std::nullopt;
  if (clashes.are_over_files && !(rewritten_.empty() ? follow_rows(change, table, own_snapshots)
                                                     : carry_deletes(change, table)))
    return std::nullopt;
  FileChange next = change;
  next.read = table;
  if (clashes.are_over_files) restate_deletes(next);
  return next;
}

bool Resolver::reads_still_hold(const FileChange& change, const MetadataPtr& table,
                                const std::vector<const Snapshot*>& suspects) {
  if (suspects.empty() || !context_.runtime->enforces("changed-reads")) return true;
  // Under no filter, a snapshot that is no compaction is all but sure to have changed a row.
  if (change.guard.partitions || change.guard.filter.is_true()) return false;
  ChangePlanner planner({context_, table, change.guard.filter});
  return std::ranges::none_of(suspects, [&](const Snapshot* snapshot) {
    const bool has_lost_parent = snapshot->parent_id && !table->find_snapshot(*snapshot->parent_id);
    return has_lost_parent || rows_->differ(table, planner.changes_of(*snapshot));
  });
}

bool Resolver::follow_rows(const FileChange& change, const MetadataPtr& table,
                           const std::set<int64_t>& own_snapshots) {
  std::vector<const Snapshot*> unseen = unseen_snapshots(change, *table, own_snapshots);
  std::ranges::reverse(unseen);
  for (const Snapshot* snapshot : unseen) {
    if (snapshot->operation == "replace" && !follow_compaction(change, table, *snapshot))
      return false;
  }
  const Snapshot* head = parent_for(*table, change.branch);
  return are_live(change, table, tasks_of({context_, table, change.guard.filter}, head, deleted_),
                  deleted_);
}

bool Resolver::follow_compaction(const FileChange& change, const MetadataPtr& table,
                                 const Snapshot& compaction) {
  RowPlaces moved;
  RowPlaces new_files;
  for (const ManifestFile& manifest : read_manifest_list(context_, *table, &compaction)) {
    if (manifest.added_snapshot_id != compaction.id || manifest.has_deletes) continue;
    for (ManifestReader reader(context_, *table, manifest); reader.next();) {
      const ManifestEntry& entry = reader.entry();
      if (entry.snapshot_id != compaction.id) continue;
      if (entry.status == EntryStatus::kAdded) new_files.try_emplace(entry.file.path);
      if (!entry.is_live()) moved.insert(deleted_.extract(entry.file.path));
    }
  }
  if (moved.empty()) return true;
  const Snapshot* parent = table->find_snapshot(compaction.parent_id.value_or(-1));
  const PlanRequest request{context_, table, change.guard.filter};
  if (parent == nullptr || !are_live(change, table, tasks_of(request, parent, moved), moved))
    return false;

  RowPlaces candidates;
  for (const auto& [path, task] : tasks_of(request, &compaction, new_files)) {
    if (!task) return false;
    candidates.try_emplace(path, task);
  }
  // Of rows that are alike, another writer may yet delete the one that we would choose.
  const RowAccess::Copies copies = rows_->find_copies(table, moved, candidates);
  if (copies.spare > 0 || count_of(copies.places) != count_of(moved)) return false;
  add_places(deleted_, copies.places);
  return true;
}

bool Resolver::are_live(const FileChange& change, const MetadataPtr& table, const Tasks& now,
                        RowPlaces& rows) {
  const Snapshot* read = parent_for(*change.read, change.branch);
  const auto is_new_by_equality = [&](const EntryPtr& entry) {
    return entry->file.content == Content::kEqualityDeletes &&
           (entry->sequence_number > read->sequence_number ||
            (change.read->find_snapshot(entry->snapshot_id) == nullptr &&
             table->find_snapshot(entry->snapshot_id) != nullptr));
  };
  std::vector<TaskPtr> tasks;
  for (auto& [path, one] : rows) {
    one.task = task_now(now, *one.task);
    if (!one.task || std::ranges::any_of(one.task->deletes, is_new_by_equality)) return false;
    tasks.push_back(one.task);
  }
  const std::vector<PositionSet> gone = rows_->deleted_positions(table, tasks);
  size_t i = 0;
  return !context_.runtime->enforces("changed-rows") ||
         std::ranges::none_of(
             rows, [&](const auto& one) { return one.second.positions.overlaps(gone[i++]); });
}

// The old files are always read as the compaction read them: rows that an equality delete has taken
// since are in the new files, and must go by position once that delete is converted.
bool Resolver::carry_deletes(const FileChange& change, const MetadataPtr& table) {
  const Tasks now = tasks_of({context_, table}, parent_for(*table, change.branch), rewritten_);
  std::vector<TaskPtr> before;
  std::vector<TaskPtr> after;
  for (const auto& [path, old] : rewritten_) {
    const TaskPtr task = task_now(now, *old.task);
    if (!task) return false;
    before.push_back(old.task);
    after.push_back(task);
  }
  std::vector<PositionSet> known = rows_->deleted_positions(table, before);
  std::vector<PositionSet> gone = rows_->deleted_positions(table, after);
  RowPlaces lost;
  for (size_t i = 0; auto& [path, old] : rewritten_) {
    known[i].add_all(old.positions);
    const int64_t count = gone[i].size();
    gone[i].remove_all(known[i]);
    if (gone[i].size() + known[i].size() != count) return false;  // A deleted row has come back.
    old.positions.add_all(gone[i]);
    if (gone[i].size() > 0) lost.try_emplace(path, old.task, std::move(gone[i]));
    ++i;
  }
  if (lost.empty() || !context_.runtime->enforces("carried-deletes")) return true;

  RowPlaces new_files;
  for (const DataFile& file : change.added) {
    if (file.content != Content::kData) continue;
    new_files.try_emplace(file.path, std::make_shared<FileTask>(ManifestEntry{.file = file}));
  }
  add_places(new_files, deleted_);
  const RowAccess::Copies copies = rows_->find_copies(table, lost, new_files);
  add_places(deleted_, copies.places);
  return copies.missing == 0;
}

void Resolver::restate_deletes(FileChange& change) {
  const TableMetadata& table = *change.read;
  if (rewritten_.empty()) {
    change.removed.clear();
    change.guard.touched.clear();
    for (const auto& [path, rows] : deleted_)
      change.guard.touched.emplace_back(rows.task, &rows.task->entry);
  } else if (!std::ranges::all_of(change.removed, is_data)) {
    const auto live = live_deletes(context_, table, parent_for(table, change.branch));
    std::erase_if(change.removed, [&](const EntryPtr& entry) {
      return !is_data(entry) && !live.contains(entry->file.identity());
    });
  }
  std::erase_if(change.added,
                [](const DataFile& file) { return file.content == Content::kPositionDeletes; });
  WrittenDeletes written = rows_->write_deletes(change.read, deleted_);
  std::ranges::move(written.files, std::back_inserter(change.added));
  std::ranges::move(written.replaced, std::back_inserter(change.removed));
}

}  // namespace nunatak
