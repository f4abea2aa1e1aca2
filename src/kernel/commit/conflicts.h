// Decides whether a change prepared on an older snapshot is still safe. Losing a race only costs
// a retry; a conflict means that the writer's inputs have changed.
#pragma once

#include "kernel/commit/file_change.h"
#include "kernel/manifest/context.h"

namespace nunatak {

// The rules that other snapshots break as far as files can tell. Their rows may yet be apart.
struct Clashes {
  std::string first;  // In words. Empty if there are none.
  bool are_over_files = false;
  std::vector<const Snapshot*> over_reads;  // They may have changed rows under the filter.
};

// Throws kConflict, naming the snapshot and file at fault, unless:
//  1. The change's files and filter still fit the table's schema, spec and format version.
//  2. The snapshot that it read is still an ancestor of its branch, if it has any rule.
//  3. No snapshot since then breaks one of its rules. What its resolver may settle is returned.
// `own_snapshots` are the earlier changes of the same transaction. `cleared` remembers the
// snapshots that have passed, so that a retry is quick enough to win against a busy table.
Clashes check_conflicts(const Context& context, const FileChange& change, const MetadataPtr& table,
                        const std::set<int64_t>& own_snapshots,
                        std::set<int64_t>* cleared = nullptr);

// The snapshots that the change has not seen, newest first. Throws kConflict for 2.
std::vector<const Snapshot*> unseen_snapshots(const FileChange& change, const TableMetadata& table,
                                              const std::set<int64_t>& own_snapshots);

[[noreturn]] void fail_conflict(std::string_view what);

// Throws kAlreadyExists if the snapshot has one of these files, by any spelling.
void refuse_duplicates(const Context& context, const TableMetadata& table, const Snapshot* snapshot,
                       const std::vector<std::string>& paths);

}  // namespace nunatak
