// Expiry commits first. Only then does it delete what no remaining snapshot reaches.
#pragma once

#include "kernel/retention/file_set.h"
#include "kernel/retention/retention.h"

namespace nunatak {

// Where the gate is closed, the snapshots expire and their files stay, with a warning.
ExpireResult expire(const LoadedTable& table, const ExpiryPolicy& policy);

// The same in two steps, for snapshots that readers may still be using. The second spares any file
// that the table has come to need again.
FileSet expire_keeping_files(const LoadedTable& table, const ExpiryPolicy& policy);
void remove_kept_files(const LoadedTable& table, FileSet files);

int64_t count_unused_schemas(const LoadedTable& table);
// Removes those, and unused partition specs. Gives how many schemas went.
int64_t remove_unused_layouts(const LoadedTable& table);

// The files that expiring these would delete.
std::vector<std::string> files_freed_by(const LoadedTable& table, const Expired& expired);

}  // namespace nunatak
