// A table's own metadata as rows, with the names and columns that Iceberg's Java library uses.
#pragma once

#include "kernel/catalog/catalog_backend.h"
#include "kernel/manifest/context.h"
#include "rows/arrow/batch.h"

namespace nunatak {

struct MetadataTable {
  Fields fields;
  // Batches have the schema to_arrow(fields). It may be called many times.
  std::function<BatchSource()> open;
};

// `snapshot` is one of the state's, or null. Throws kNotFound for an unknown name.
MetadataTable metadata_table(std::string_view name, const Context& context, const TableState& state,
                             const Snapshot* snapshot);

}  // namespace nunatak
