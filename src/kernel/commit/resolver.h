// Fits a change on top of commits that touched its files, but not its rows. Invariants:
//  - A row that the change deletes is followed through each compaction, and must be live at every
//    step. So two writers never both replace one row.
//  - A compaction deletes from its new files exactly the rows that have left its old ones.
//  - In any doubt it gives up, and the clash is a conflict.
#pragma once

#include <map>

#include "kernel/commit/conflicts.h"
#include "kernel/plan/changes.h"
#include "kernel/puffin/position_set.h"

namespace nunatak {

struct RowsOfFile {
  TaskPtr task;
  PositionSet positions;
};
using RowPlaces = std::map<std::string, RowsOfFile>;  // By the data file's path.

struct WrittenDeletes {
  std::vector<DataFile> files;
  std::vector<EntryPtr> replaced;  // The earlier delete files whose positions they took in.
};

// The seam through which the kernel learns of rows.
class RowAccess {
 public:
  virtual ~RowAccess() = default;

  // For each task, what its position deletes and its vector cover.
  virtual std::vector<PositionSet> deleted_positions(const MetadataPtr& table,
                                                     const std::vector<TaskPtr>& tasks) = 0;
  // Whether the rows on the two sides differ, taken as multisets.
  virtual bool differ(const MetadataPtr& table, const ChangedRows& sides) = 0;

  struct Copies {
    RowPlaces places;
    int64_t missing = 0;
    int64_t spare = 0;  // Further rows that cannot be told from those sought.
  };
  // Finds one copy of each of `rows` that its task reads, among the rows that the tasks of `files`
  // read, less the positions given with them.
  virtual Copies find_copies(const MetadataPtr& table, const RowPlaces& rows,
                             const RowPlaces& files) = 0;
  virtual WrittenDeletes write_deletes(const MetadataPtr& table, const RowPlaces& rows) = 0;
};

class Resolver {
 public:
  // For a writer, `deleted` has the rows that it deletes by position, and not those deleted before.
  // For a compaction, `rewritten` has the tasks that it read.
  Resolver(Context context, std::shared_ptr<RowAccess> rows, RowPlaces deleted = {},
           const std::vector<TaskPtr>& rewritten = {});

  // The change, as if it had read `table`; or nothing, and then this is of no more use. It may have
  // new delete files, which the caller must answer for.
  std::optional<FileChange> resolve(const FileChange& change, const MetadataPtr& table,
                                    const Clashes& clashes, const std::set<int64_t>& own_snapshots);

 private:
  using Tasks = std::map<std::string, TaskPtr>;

  bool reads_still_hold(const FileChange& change, const MetadataPtr& table,
                        const std::vector<const Snapshot*>& suspects);
  bool follow_rows(const FileChange& change, const MetadataPtr& table,
                   const std::set<int64_t>& own_snapshots);
  bool follow_compaction(const FileChange& change, const MetadataPtr& table,
                         const Snapshot& compaction);
  // Gives `rows` the tasks of now. False unless all are still there.
  bool are_live(const FileChange& change, const MetadataPtr& table, const Tasks& now,
                RowPlaces& rows);
  bool carry_deletes(const FileChange& change, const MetadataPtr& table);
  void restate_deletes(FileChange& change);

  Context context_;
  std::shared_ptr<RowAccess> rows_;
  RowPlaces deleted_;
  RowPlaces rewritten_;  // With the positions that have been carried over.
};

}  // namespace nunatak
