// A TARGET is a table's name, a *.metadata.json or a table's folder.
#pragma once

#include "apps/cli/requests.h"

namespace nunatak::cli {

bool is_path(const Catalog& catalog, const std::string& target);
Table open_target(const Catalog& catalog, const TargetRequest& request);
// Also takes "db.t.snapshots" for a metadata table.
Scan open_scan(const Catalog& catalog, ScanRequest request);

// For a name that may also be a namespace's, or empty for the whole catalog.
bool is_table_name(const Catalog& catalog, const std::string& name);

}  // namespace nunatak::cli
