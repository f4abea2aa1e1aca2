#pragma once

#include "kernel/catalog/loaded_table.h"
#include "kernel/retention/compaction_plan.h"
#include "rows/write/rolling_writer.h"

namespace nunatak {

// Throws if one of these data files has two entries: removing it, or deleting from it by position,
// would reach both.
void refuse_twins(const Inventory& inventory, const std::unordered_set<std::string>& paths);

// Rewrites groups of the inventory's files, and commits in as many parts as the policy allows.
RewriteResult compact(const LoadedTable& table, const Inventory& inventory,
                      const std::vector<FileGroup>& groups, const CompactionPolicy& policy,
                      const std::string& sort_order, const Executor& executor = {},
                      const std::string& branch = kMainBranch);
// A worker's share of that.
std::vector<DataFile> compact_part(std::string_view payload, NewFiles& files);

}  // namespace nunatak
