// A scan in parts that other machines read.
#pragma once

#include "kernel/plan/planner.h"
#include "nunatak/executor.h"
#include "nunatak/scan.h"

namespace nunatak {

// Splits a scan without a limit into parts of whole files, each of about so many stored bytes.
std::vector<std::string> split_scan(const Scan& scan, int64_t bytes_each);
// One of the scan's tasks, as such a part.
std::string part_of(const Scan& scan, const TaskPtr& task);

// The rows of one part, on any machine; only these top-level columns of it, if any are given.
ArrowStream read_part(std::string_view part, const std::vector<std::string>& columns = {},
                      const WorkerOptions& options = {});
// The same with any of the table's columns, and this filter in place of the scan's.
ArrowStream read_part_anew(std::string_view part, const std::vector<int>& column_ids,
                           const Expression& filter, const WorkerOptions& options);

}  // namespace nunatak
