// Which tables a catalog of pointers owns, and how its commits record that.
#pragma once

#include <memory>
#include <mutex>
#include <set>
#include <string>

#include "kernel/catalog/home.h"
#include "kernel/catalog/pointer_catalog.h"

namespace nunatak {

// Any thread may call any method.
class PointerOwnership {
 public:
  PointerOwnership(PointerStore& store, Home* home) : store_(store), home_(home) {}

  // As in Ownership.
  std::string why_borrowed(const TableName& name, const TableState& table);
  std::vector<TableName> tables_at(std::string_view metadata_folder);

  bool is_borrowed_if_registered(const TableName& name, const TableState& table,
                                 Provenance provenance);

  // Marks the version that a commit is about to write, and gives what its swap is to record.
  std::optional<bool> mark(const TableName& name, const TableMetadata& base, TableMetadata& next);
  void forget();

 private:
  bool names_another_owner(const TableMetadata& table);

  PointerStore& store_;
  Home* home_;
  std::mutex mutex_;
  std::set<std::pair<TableName, std::string>> not_borrowed_;  // With UUIDs. It saves a query.
};

}  // namespace nunatak
