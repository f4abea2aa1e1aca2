// The commits that maintenance makes.
#pragma once

#include "kernel/catalog/loaded_table.h"
#include "kernel/commit/file_change.h"
#include "nunatak/maintenance.h"

namespace nunatak {

ManifestRewriteResult regroup_manifests(const LoadedTable& table, std::optional<int> spec_id,
                                        const std::vector<std::string>& sort_by = {});

// Calls `attempt` with the table and, after each of a few conflicts, with its newest version.
// Unlike a statement, maintenance takes no turn for that, since writers would have to wait.
void try_on_newest(const LoadedTable& table,
                   const std::function<void(const LoadedTable&, bool is_first)>& attempt);

void commit_updates(const LoadedTable& table, Updates updates);
// Commits a change that was prepared on any earlier version, and gives the snapshot that it made.
Snapshot commit_change(const LoadedTable& table, Updates first, FileChange change);

}  // namespace nunatak
