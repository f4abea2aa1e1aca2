// Expiry commits first. Only then does it delete what no remaining snapshot reaches.
#pragma once

#include "kernel/retention/retention.h"

namespace nunatak {

// Where the gate is closed, the snapshots expire and their files stay, with a warning.
ExpireResult expire(const LoadedTable& table, const ExpiryPolicy& policy);

// The files that expiring these would delete.
std::vector<std::string> files_freed_by(const LoadedTable& table, const Expired& expired);

}  // namespace nunatak
