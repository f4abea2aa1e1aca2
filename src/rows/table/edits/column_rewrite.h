// A change of type that Iceberg cannot make in metadata alone.
#pragma once

#include "kernel/metadata/table_metadata.h"
#include "nunatak/transaction.h"

namespace nunatak {

bool is_partition_source(const TableMetadata& table, int field_id);

// Why the column cannot be rewritten; empty if it can.
std::string obstacle_to_rewrite(const TableMetadata& table, const Field& column);

// Puts a column of the new type in the place of a top-level one, and writes every row anew. Throws
// if a value would change. Earlier snapshots keep the old column.
WriteResult rewrite_column(Transaction& transaction, const std::string& name, const Type& type);

}  // namespace nunatak
