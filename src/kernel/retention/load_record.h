// Which source files a snapshot has loaded, as a list of runs.
//
// A load's snapshot lists them in its summary, with the run of its own files last. Any other
// snapshot has what its parent has, plus the own run of a load that it cherry-picks. So the record
// follows branches and rollbacks, whoever makes them, and two loads race only for their branch.
//
// A table property, a "pin", gives the list of one snapshot, and outranks its summary. Expiry pins
// the snapshots that lose a parent. Where another engine has expired them, older metadata files
// still tell the ancestry. Failing that, the list of the last load holds, if every load went to one
// branch; otherwise the answer is an error and never a guess.
//
// Each run is a file. Properties, which every engine and service must keep, hold copies of the runs
// that each branch's last load listed.
#pragma once

#include "kernel/manifest/context.h"
#include "kernel/metadata/locations.h"
#include "kernel/metadata/updates.h"

namespace nunatak {

// kLoadedKey is the list in a summary, and as a table property a sign that some snapshot has had
// one.
using Runs = std::vector<std::string>;  // Their names.

std::string runs_folder(const TableMetadata& table);
std::string run_path(const TableMetadata& table, std::string_view name);
std::string new_run_name(Runtime& runtime, int64_t files);
int64_t files_in_run(std::string_view name);
std::string pin_key(int64_t snapshot_id);

// Whether record_load has run.
bool has_last_load(const TableMetadata& table);
bool has_copy_of_run(const TableMetadata& table, std::string_view name);
// Its copy, or else its file.
std::shared_ptr<InputFile> open_run(FileIO& io, const TableMetadata& table, std::string_view name);
// Properties for users to read.
Properties without_copies_of_runs(Properties properties);

// None for a null snapshot. Throws kCorrupt if it cannot be told.
Runs runs_at(const Context& context, const MetadataPtr& table, const Snapshot* snapshot);
// The paths of the runs that any snapshot needs.
std::set<std::string> needed_runs(const Context& context, const MetadataPtr& table);

// For a load onto the branch, whose record is `runs`: drops the pins that the load's own replaces.
Updates repin_for_load(const Context& context, const MetadataPtr& table, const std::string& branch,
                       const Runs& runs);
// Once a load has made `runs` the record of the branch. Where `keeps_only_copies`, it throws if
// they are too large.
Updates record_load(FileIO& io, const TableMetadata& table, const std::string& branch,
                    const Runs& runs, bool keeps_only_copies);
Updates repin_for_expiry(const Context& context, const MetadataPtr& table,
                         const std::set<int64_t>& expiring);

}  // namespace nunatak
