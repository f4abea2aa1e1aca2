// Rewrites large files a row group at a time, copying as bytes each column of which no value
// changes. A row group that loses a row is written afresh, so nothing of that row lingers.
#pragma once

#include "kernel/commit/resolver.h"
#include "rows/read/task_reader.h"
#include "rows/table/edits/row_places.h"
#include "rows/write/rolling_writer.h"

namespace nunatak {

struct FileEdit {
  const RowsOfFile* gone;  // The rows that are deleted or replaced.
  FilePlace place;
  PositionSet replaced;
  std::function<BatchSource()> new_rows;  // For those, in order, with their places.
};

class GroupRewriter {
 public:
  // `fields` are those of the rows, with page_marks(). `files` must outlive it.
  GroupRewriter(NewFiles& files, Fields fields);

  // As far as its manifest can tell.
  bool may_copy_from(const FileTask& task) const;

  // New rows differ from the old only in the top-level columns of `may_differ`. Empty, with nothing
  // written, if there is nothing to copy or a row must move. Any thread may call it.
  std::optional<std::vector<DataFile>> rewrite(const FileEdit& edit,
                                               const std::set<int>& may_differ, bool alone) const;
  // Joins the files of each partition that has a large row group to copy, and takes them off the
  // list.
  std::vector<DataFile> join(std::vector<TaskPtr>& tasks) const;

 private:
  std::unique_ptr<StoredGroups> open(const FileTask& task) const;
  TaskRead reading(Fields columns) const;
  std::set<int> differing(const FileEdit& edit, int group, std::vector<int64_t> positions,
                          const std::set<int>& among, PlaceCursor& new_rows) const;
  // `rows_of` gives those of some columns.
  void write(RollingWriter& writer, const GroupCopy& copy, bool alone,
             const std::function<BatchSource(const Fields&)>& rows_of) const;
  bool is_worth_copying(const GroupCopy& copy, int64_t more_bytes, bool alone) const;
  std::optional<std::vector<DataFile>> join_partition(const std::vector<TaskPtr>& tasks) const;

  NewFiles& files_;
  Fields fields_;
  FileRecipe recipe_;
  bool is_sorted_;
  std::set<int> placing_columns_;  // Those that say which file a row belongs in, and where.
};

}  // namespace nunatak
