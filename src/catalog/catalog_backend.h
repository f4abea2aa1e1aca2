#pragma once

#include <optional>
#include <string>
#include <vector>

#include "catalog/table_name.h"
#include "metadata/updates.h"

namespace nunatak {

struct TableState {
  MetadataPtr metadata;
  std::string location;  // Of the metadata file; empty if the table does not exist yet.
};

struct CommitResult {
  enum class Outcome {
    kDone,
    kStale,    // Another commit came first. This one certainly did not land.
    kUnknown,  // It may have landed, or may yet.
  };
  Outcome outcome;
  TableState state;  // What landed or may have, if that is known.
  std::string cause;
};

// What a catalog knows about names, whatever else it does.
class NameStore {
 public:
  virtual ~NameStore() = default;

  // Every namespace that has properties or tables. Their ancestors exist by implication.
  virtual std::vector<Namespace> namespaces() = 0;
  virtual std::optional<Properties> namespace_properties(const Namespace& space) = 0;
  virtual void create_namespace(const Namespace& space, const Properties& properties) = 0;
  virtual void update_namespace(const Namespace& space, const Properties& set,
                                const std::vector<std::string>& remove) = 0;
  virtual void drop_namespace(const Namespace& space) = 0;

  virtual std::vector<std::string> tables(const Namespace& space) = 0;
  virtual bool has_table(const TableName& name) = 0;
  virtual void rename_table(const TableName& from, const TableName& to) = 0;
  virtual void drop_table(const TableName& name) = 0;
};

// Any thread may call any method.
class CatalogBackend {
 public:
  virtual ~CatalogBackend() = default;

  virtual NameStore& names() = 0;
  virtual std::string default_location(const TableName& name) = 0;
  // Empty if there is no such table. `known` is returned as it is if it is still current.
  virtual std::optional<TableState> load(const TableName& name, const TableState& known = {}) = 0;
  // Throws only if the commit certainly did not land.
  virtual CommitResult commit(const TableName& name, const TableState& base,
                              const Commit& commit) = 0;
  virtual TableState register_table(const TableName& name, const std::string& location) = 0;
};

}  // namespace nunatak
