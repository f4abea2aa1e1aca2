#pragma once

#include "kernel/commit/pending_commit.h"
#include "nunatak/maintenance.h"
#include "nunatak/transaction.h"

namespace nunatak {

// As add_files(), but as a step of a commit, which may be the one that creates the table.
AddFilesResult stage_added_files(PendingCommit& pending, const std::vector<std::string>& paths,
                                 const AddFilesOptions& options, const WriteOptions& write = {});

// The columns of all the files below a folder, and then those that its name=value folders give.
TableDefinition definition_for_parquet(const Context& context, const std::string& location);

// What Hive's name=value folders above a file say, by name in lower case.
Properties folder_values(const std::string& path);

}  // namespace nunatak
