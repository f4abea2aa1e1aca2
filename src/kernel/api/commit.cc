// A program's description of a change becomes a FileChange.

#include <algorithm>
#include <set>

#include "kernel/api/descriptions.h"
#include "kernel/base/error.h"
#include "kernel/catalog/loaded_table.h"
#include "kernel/commit/pending_commit.h"
#include "kernel/plan/planner.h"
#include "kernel/types/transforms.h"
#include "kernel/types/values.h"

namespace nunatak::kernel {
namespace {

const ScanTask* target_of(const DataFile& file, const Change& change) {
  if (file.content != Content::kPositionDeletes) return nullptr;
  const std::optional<std::string> path = file.target();
  const auto found = std::ranges::find_if(change.deleted_from, [&](const ScanTask& task) {
    return (!path || *path == task.file().path) &&
           task.file().partition_key() == file.partition_key();
  });
  return found == change.deleted_from.end() ? nullptr : &*found;
}

// Only what has landed since `read` is searched for conflicts.
EntryPtr entry_of(const ScanTask& task, const Snapshot* read) {
  refuse_if(read == nullptr || task.snapshot_id() != read->id,
            "tasks must come from a plan of the very version and branch that is committed to");
  return {task.impl(), &task.impl()->entry};
}

void check_compaction(const Change& change) {
  refuse_if(change.removed.empty(), "a compaction must remove files");
  int64_t at_most = 0;
  int64_t at_least = 0;
  for (const ScanTask& task : change.removed) {
    if (task.file().record_count < 0) return;
    int64_t live = task.file().record_count;
    at_most += live;
    for (const DataFile* deletes : task.deletes())
      live -= deletes->content == Content::kEqualityDeletes ? live : deletes->record_count;
    at_least += std::max<int64_t>(live, 0);
  }
  int64_t written = 0;
  for (const DataFile& file : change.added)
    written += file.content == Content::kData ? file.record_count : 0;
  refuse_if(written < at_least || written > at_most,
            "a compaction must add as many rows as it removes");
}

FileChange file_change(const Table& given, const Change& change) {
  const LoadedTable& table = given.impl();
  const Snapshot* read = parent_for(table.metadata(), change.branch);
  FileChange made{.read = table.state.metadata,
                  .branch = change.branch,
                  .is_compaction = change.is_compaction,
                  .owns_added_files = false,
                  .summary = change.summary};
  std::set<std::string> identities;
  std::set<std::string> with_vectors;
  for (const DataFile& file : change.added) {
    at_place(file.path, [&] {
      made.added.push_back(checked(given, file, target_of(file, change)));
      refuse_if(!identities.insert(file.identity()).second, "it is added twice");
      refuse_if(
          file.is_deletion_vector() && !with_vectors.insert(*file.referenced_data_file).second,
          "a data file can have only one deletion vector");
    });
  }
  for (const ScanTask& task : change.removed) made.removed.push_back(entry_of(task, read));
  for (const ScanTask& task : change.deleted_from) {
    made.guard.touched.push_back(entry_of(task, read));
    for (const EntryPtr& earlier : task.impl()->deletes) {
      if (earlier->file.target() && with_vectors.contains(task.file().path))
        made.removed.push_back(earlier);
    }
  }
  if (change.is_compaction) check_compaction(change);
  if (!change.filter && made.removed.empty() && made.guard.touched.empty()) return made;
  made.guard.rules = rules_for(
      {.is_serializable = !change.is_compaction, .writes_what_it_read = !change.is_compaction});
  if (change.filter)
    made.guard.filter = bind_filter(*change.filter, table.metadata().schema().fields);
  // So that equality deletes that come meanwhile apply to the new files.
  if (change.is_compaction && table.metadata().format_version > 1)
    made.data_sequence_number = read->sequence_number;
  return made;
}

}  // namespace

Table commit(const Table& given, const Change& change) {
  const LoadedTable& table = given.impl();
  table.require_writable();
  if (change.added.empty() && change.removed.empty()) return given;
  PendingCommit pending(table.context, table.backend, table.name, table.state);
  pending.add({}, file_change(given, change), PendingCommit::IfExpired::kPutOff);
  return Table(
      std::make_shared<LoadedTable>(table.context, table.backend, table.name, pending.commit()));
}

Value partition_value(const Transform& transform, const Type& source, const Value& value) {
  refuse_if(!applies_to(transform, source) || (!value.is_null() && !is_of_type(value, source)),
            "the transform, the type and the value do not go together");
  return apply_transform(transform, source, value);
}

std::string encode_bound(const Type& type, const Value& value) {
  refuse_if(!is_scalar(type) || !is_of_type(value, type),
            "a bound is a value of its column's type");
  return nunatak::encode_bound(type, value);
}

}  // namespace nunatak::kernel
