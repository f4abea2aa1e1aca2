// What main has in common with a branch or a staged snapshot: where they parted, and what of it has
// been repeated on main since. All of it is pure.
#pragma once

#include <set>

#include "kernel/metadata/table_metadata.h"

namespace nunatak {

// In a summary: the oldest and the newest snapshot of a branch that this one repeats.
inline const std::string kPublishedFirstKey = "nunatak.published-first";
inline const std::string kPublishedLastKey = "nunatak.published-last";
// A snapshot's id and then, newest first, those of ancestors that expiry has cut it off from.
inline const std::string kAncestorsProperty = "nunatak.ancestors";

// Main's ancestry, continued by kAncestorsProperty.
std::vector<const Snapshot*> lineage_of_main(const TableMetadata& table);
// The newest of the snapshot's ancestry that main descends from. It may be null.
const Snapshot* fork_from_main(const TableMetadata& table, const Snapshot* snapshot);

// The snapshots whose changes a snapshot with this summary repeats. Of one that was itself a
// repetition, the original counts too.
std::set<int64_t> repeated_by(const TableMetadata& table, const Properties& summary);

}  // namespace nunatak
