// What one snapshot holds, and which deletes apply to which files. It keeps the delete files and
// the data files that they apply to. The other data files are only counted, and stream when asked
// for.
#pragma once

#include <unordered_set>

#include "kernel/plan/planner.h"
#include "nunatak/maintenance.h"

namespace nunatak {

struct Inventory {
  Inventory(Context given_context, MetadataPtr given_table, const Snapshot* given_snapshot);

  // The data files that may hold such rows, with all their deletes and no filter left.
  TaskSource data(const Expression& where = {}) const;
  // The delete files that apply to no data file but these, if to any.
  std::vector<EntryPtr> dangling_without(const std::unordered_set<std::string>& paths) const;
  TableHealth health() const;

  Context context;
  MetadataPtr table;
  const Snapshot* snapshot;
  std::vector<ManifestFile> manifests;
  std::vector<TaskPtr> with_deletes;  // Oldest first.
  std::vector<EntryPtr> deletes;

 private:
  TableHealth of_data_;
};

void sort_oldest_first(std::vector<TaskPtr>& tasks);
// Of the task's rows, by the delete files that are tied to it.
int64_t rows_known_deleted(const FileTask& task);
// What a delete file takes up; for a vector, only its own part.
int64_t stored_bytes(const DataFile& file);

}  // namespace nunatak
