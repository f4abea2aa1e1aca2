// Tables as the server last saw them, and the queue of those who would change each.
#pragma once

#include <list>
#include <map>
#include <memory>
#include <mutex>

#include "kernel/catalog/catalog_backend.h"

namespace nunatak::server {

struct ServedTable {
  const TableMetadata& metadata() const { return *state.metadata; }

  TableState state;
  std::string json;     // Of the metadata.
  std::string version;  // For ETags.
};
using ServedPtr = std::shared_ptr<const ServedTable>;

class Tables {
 public:
  Tables(CatalogBackend& backend, size_t budget_bytes) : backend_(backend), budget_(budget_bytes) {}

  // The catalog is always asked which version is current, since others may commit to it.
  ServedPtr find(const TableName& name);  // Null if there is no such table.
  ServedPtr get(const TableName& name);   // Throws.
  ServedPtr remember(const TableName& name, TableState state);

  // While it lives, no other request of this process changes these tables.
  class Turn {
   public:
    Turn(Tables& tables, std::vector<TableName> names);

   private:
    std::vector<std::shared_ptr<std::mutex>> mutexes_;
    std::vector<std::unique_lock<std::mutex>> locks_;
  };

 private:
  using Item = std::pair<TableName, ServedPtr>;

  ServedPtr cached(const TableName& name);
  std::shared_ptr<std::mutex> mutex_of(const TableName& name);

  CatalogBackend& backend_;
  const size_t budget_;

  std::mutex mutex_;
  size_t held_ = 0;
  std::list<Item> newest_first_;
  std::map<TableName, std::list<Item>::iterator> by_name_;
  std::map<TableName, std::weak_ptr<std::mutex>> turns_;
};

}  // namespace nunatak::server
