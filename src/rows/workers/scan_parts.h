// A scan in parts that other machines read.
#pragma once

#include "nunatak/executor.h"
#include "nunatak/scan.h"

namespace nunatak {

// Splits a scan without a limit into parts of whole files, each of about so many stored bytes.
std::vector<std::string> split_scan(const Scan& scan, int64_t bytes_each);
// The rows of one such part, on any machine; only these top-level columns of it, if any are given.
ArrowStream read_part(std::string_view part, const std::vector<std::string>& columns = {},
                      const WorkerOptions& options = {});

}  // namespace nunatak
