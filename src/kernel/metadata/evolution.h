// Turns what a user asks of a table's definition into updates. All of it is pure.
#pragma once

#include <string_view>

#include "kernel/metadata/updates.h"
#include "nunatak/catalog.h"
#include "nunatak/schema_change.h"

namespace nunatak {

// Also carries the name mapping and per-column properties along.
Updates evolve_schema(const TableMetadata& table, const std::vector<SchemaChange>& changes,
                      bool allow_incompatible);

// The spec for terms such as "day(ts), bucket(16, id) AS shard", reusing the table's field ids.
PartitionSpec parse_spec(const TableMetadata& table, const Schema& schema, std::string_view terms);
SortOrder parse_sort_order(const Schema& schema, std::string_view terms);
// The reverse, without void fields.
std::string describe_spec(const Schema& schema, const PartitionSpec& spec);
std::string describe_sort_order(const Schema& schema, const SortOrder& order);

// Takes "format-version" as an upgrade.
Updates change_properties(Properties properties);

// The format version of a table that is created with these properties.
int version_of_new_table(Properties properties);

// Creates a table from empty metadata, or replaces the definition of an existing one.
Updates define_table(const TableMetadata& table, const TableDefinition& definition,
                     const std::string& new_uuid);

}  // namespace nunatak
