// The commits that maintenance makes.
#pragma once

#include "kernel/catalog/loaded_table.h"
#include "kernel/commit/file_change.h"
#include "nunatak/maintenance.h"

namespace nunatak {

ManifestRewriteResult regroup_manifests(const LoadedTable& table, std::optional<int> spec_id);

void commit_updates(const LoadedTable& table, Updates updates);
// Commits a change that was prepared on any earlier version, and gives the snapshot that it made.
Snapshot commit_change(const LoadedTable& table, Updates first, FileChange change);

}  // namespace nunatak
