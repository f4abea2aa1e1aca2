// Scans of a table whose catalog restricts or plans them.
#pragma once

#include "nunatak/scan.h"
#include "nunatak/table.h"

namespace nunatak {

// Scans that share a salt give one value the same salted hash.
std::string new_salt();
Scan governed_scan(const Table& table, const ScanOptions& options, const std::string& salt);

}  // namespace nunatak
