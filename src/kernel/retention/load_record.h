// Which source files a snapshot has loaded, as a list of runs.
//
// A load's snapshot lists them in its summary, with the run of its own files last. Any other
// snapshot has what its parent has, plus the own run of a load that it cherry-picks. So the record
// follows branches and rollbacks, whoever makes them, and two loads race only for their branch.
//
// A table property, a "pin", gives the list of one snapshot, and outranks its summary. Expiry pins
// the snapshots that lose a parent. Where another engine has expired them, older metadata files
// still tell the ancestry; failing that, the answer is an error and never a guess.
#pragma once

#include "kernel/manifest/context.h"
#include "kernel/metadata/updates.h"

namespace nunatak {

// In a summary, the list. As a table property, a sign that some snapshot has had one.
inline const std::string kLoadedKey = "nunatak.loaded";

using Runs = std::vector<std::string>;  // Their names.

std::string runs_folder(const TableMetadata& table);
std::string run_path(const TableMetadata& table, std::string_view name);
std::string new_run_name(Runtime& runtime, int64_t files);
int64_t files_in_run(std::string_view name);
std::string pin_key(int64_t snapshot_id);

// None for a null snapshot. Throws kCorrupt if it cannot be told.
Runs runs_at(const Context& context, const MetadataPtr& table, const Snapshot* snapshot);
// The paths of the runs that any snapshot needs.
std::set<std::string> needed_runs(const Context& context, const MetadataPtr& table);

// For a load onto `parent`, whose record is `runs`: drops the pins that the load's own replaces.
Updates repin_for_load(const Context& context, const MetadataPtr& table, const Snapshot* parent,
                       const Runs& runs);
Updates repin_for_expiry(const Context& context, const MetadataPtr& table,
                         const std::set<int64_t>& expiring);

}  // namespace nunatak
