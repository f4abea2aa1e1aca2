// Moving branches and tags, and repeating one snapshot's change on main.
#pragma once

#include <variant>

#include "kernel/commit/file_change.h"
#include "kernel/manifest/context.h"
#include "kernel/metadata/updates.h"
#include "nunatak/transaction.h"

namespace nunatak {

Updates create_ref(const TableMetadata& table, const std::string& name, bool is_tag,
                   const RefOptions& options);
Updates drop_ref(const TableMetadata& table, const std::string& name, bool is_tag);
Updates roll_back(const TableMetadata& table, int64_t snapshot_id);
// The newest ancestor of main that is no newer than the time.
const Snapshot& ancestor_at(const TableMetadata& table, int64_t timestamp_ms);
Updates fast_forward(const TableMetadata& table, const std::string& branch, const std::string& to);

// Throws kNotFound, suggesting the nearest name.
const SnapshotRef& find_ref(const TableMetadata& table, const std::string& name);
const Snapshot& staged_snapshot(const TableMetadata& table, const std::string& wap_id);

// A change that can be repeated only row by row: what lies between two snapshots.
struct RowReplay {
  const Snapshot* from = nullptr;
  const Snapshot* to = nullptr;
  Properties summary;
};

// What a branch has changed that main lacks. It begins with null if main is empty.
RowReplay unpublished_part(const TableMetadata& table, const std::string& branch);

// Moves main to the snapshot if that is its child, and otherwise repeats the snapshot's change.
std::variant<Updates, FileChange, RowReplay> cherry_pick(const Context& context,
                                                         const MetadataPtr& table,
                                                         const Snapshot& snapshot);

}  // namespace nunatak
