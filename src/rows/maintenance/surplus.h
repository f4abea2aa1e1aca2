// Which snapshots go when a table keeps only so many of main's.
#pragma once

#include "kernel/metadata/table_metadata.h"

namespace nunatak {

struct Surplus {
  std::vector<int64_t> snapshots;
  // For kAncestorsProperty, so that branches and staged snapshots can still be published.
  std::string ancestors;
};

Surplus surplus_of(const TableMetadata& table, size_t max_snapshots);

}  // namespace nunatak
