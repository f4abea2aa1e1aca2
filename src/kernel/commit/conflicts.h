// Decides whether a change prepared on an older snapshot is still safe. Losing a race only costs
// a retry; a conflict means that the writer's inputs have changed.
#pragma once

#include "kernel/commit/file_change.h"
#include "kernel/manifest/context.h"

namespace nunatak {

// Throws kConflict, naming the snapshot and file at fault, unless:
//  1. The change's files and filter still fit the table's schema, spec and format version.
//  2. The snapshot that it read is still an ancestor of its branch, if it has any rule.
//  3. No snapshot since then breaks one of its rules.
// `own_snapshots` are the earlier changes of the same transaction. `cleared` remembers the
// snapshots that have passed, so that a retry is quick enough to win against a busy table.
void check_conflicts(const Context& context, const FileChange& change, const MetadataPtr& table,
                     const std::set<int64_t>& own_snapshots, std::set<int64_t>* cleared = nullptr);

[[noreturn]] void fail_conflict(std::string_view what);

// Throws kAlreadyExists if the snapshot has one of these files, by any spelling.
void refuse_duplicates(const Context& context, const TableMetadata& table, const Snapshot* snapshot,
                       const std::vector<std::string>& paths);

}  // namespace nunatak
