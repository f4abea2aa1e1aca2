// Tables of a metastore that are not Iceberg's.
#pragma once

#include "kernel/catalog/catalog_backend.h"

namespace nunatak {

struct ForeignTable {
  struct Column {
    std::string name;
    std::string type;  // As Hive spells it.
    std::string comment;
  };
  struct Partition {
    std::vector<std::string> values;
    std::string location;
  };

  std::string format;  // parquet, orc or avro.
  std::string location;
  std::vector<Column> columns;
  std::vector<Column> partition_columns;
  std::vector<Partition> partitions;
  Properties properties;     // Without the metastore's and the engines' own.
  bool is_external = false;  // Else the metastore moves and deletes its files along with its name.
};

// What some name stores can do besides.
class ForeignTables {
 public:
  virtual ~ForeignTables() = default;

  // Null for a catalog that has none.
  static ForeignTables* of(CatalogBackend& catalog) {
    return dynamic_cast<ForeignTables*>(&catalog.names());
  }

  // Throws kUnsupported for one whose rows are not simply those of its files.
  virtual std::optional<ForeignTable> foreign_table(const TableName& name) = 0;
  // For external tables. Neither touches a file.
  virtual void rename_foreign(const TableName& from, const TableName& to) = 0;
  virtual void drop_foreign(const TableName& name) = 0;
};

}  // namespace nunatak
