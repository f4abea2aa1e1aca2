// The metastore's Table and Database, and what other engines expect to see in them.
#pragma once

#include "kernel/catalog/foreign_tables.h"
#include "kernel/catalog/pointer_catalog.h"
#include "remote/catalogs/hive/thrift.h"

namespace nunatak {

// The ids of their fields.
struct HiveTable {
  enum {
    kName = 1,
    kDatabase,
    kOwner,
    kCreated,
    kAccessed,
    kRetention,
    kStorage,
    kPartitionKeys,
    kParameters,
    kViewText,
    kExpandedViewText,
    kType
  };
};

// A parameter of more than `max_value_bytes` is left out.
Thrift new_hive_table(const PointerSwap& swap, const std::string& user, int64_t now_ms,
                      size_t max_value_bytes);
// Shows the new version in `table`, and leaves as it is whatever others have put there.
void show_in_hive_table(Thrift& table, const PointerSwap& swap, size_t max_value_bytes,
                        bool with_columns = true);

// Throws kUnsupported unless its rows are simply those of its Parquet, ORC or Avro files.
ForeignTable foreign_table_of(const Thrift& table, const std::vector<Thrift>& partitions);

// With its location, comment and owner under the keys that Java gives them.
Properties properties_of_database(const Thrift& database);
void set_database_properties(Thrift& database, Properties properties);

}  // namespace nunatak
