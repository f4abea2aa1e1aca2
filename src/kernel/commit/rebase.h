// Moves another writer's append on to a newer version of its table.
#pragma once

#include <memory>

#include "kernel/commit/stage.h"

namespace nunatak {

// Marks the snapshots that are labelled as appends, so that no server rebases them. It is for a
// writer that read the table, and must itself look again if another comes first.
Updates refusing_rebase(Updates updates);

// Whether a server may put the snapshot on top of others that come first.
bool may_be_rebased(const TableMetadata& table, const Snapshot& snapshot);
bool rebases_appends(const TableMetadata& table);

class RebasedAppend {
 public:
  // Null unless the commit only appends data files to one branch, by what its manifests hold and
  // not just by its label, and its only fault is that other snapshots came first.
  static std::unique_ptr<RebasedAppend> of(const Context& context, const MetadataPtr& table,
                                           const Commit& commit);

  // The snapshot keeps its id, by which the writer will look for it, and has new manifests.
  Updates stage(const TableMetadata& table);
  StagedChange& staged() { return staged_; }

  RebasedAppend(const Context& context, FileChange change, std::shared_ptr<const Snapshot> sent);

 private:
  std::shared_ptr<const Snapshot> sent_;
  StagedChange staged_;
};

// Whether the table has every snapshot that the updates add, as sent or rebased; and they add some.
bool has_snapshots_of(const TableMetadata& table, const Updates& updates);

}  // namespace nunatak
