#pragma once

#include "kernel/metadata/table_metadata.h"
#include "nunatak/scan.h"

namespace nunatak {

// The snapshot that options pick, and the schema that it is read with.
struct Version {
  static Version of(const TableMetadata& table, const ScanOptions& options);

  const Snapshot* snapshot = nullptr;  // Null for a table that has none yet.
  const Schema* schema = nullptr;
};

}  // namespace nunatak
