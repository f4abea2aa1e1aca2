// Tables as the server last saw them, and the queue of those who would change each.
#pragma once

#include <list>
#include <map>
#include <memory>
#include <mutex>

#include "kernel/base/runtime.h"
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
  struct Queue {
    std::mutex mutex;
    std::atomic<int64_t> loads_begun = 0;
    int64_t last_answered = 0;
    ServedPtr answer;
  };

 public:
  Tables(CatalogBackend& backend, const Runtime& runtime)
      : backend_(backend), held_(runtime.memory, Share::kEighth) {}

  // The catalog is always asked which version is current, since others may commit to it.
  // Those who ask for one table at once share a load, so each version is parsed once.
  ServedPtr find(const TableName& name);  // Null if there is no such table.
  ServedPtr get(const TableName& name);   // Throws.
  ServedPtr remember(const TableName& name, TableState state);

  // While it lives, no other request of this process changes these tables.
  class Turn {
   public:
    Turn(Tables& tables, std::vector<TableName> names);

   private:
    std::vector<std::shared_ptr<Queue>> queues_;
    std::vector<std::unique_lock<std::mutex>> locks_;
  };

 private:
  using Queues = std::map<TableName, std::weak_ptr<Queue>>;
  using Item = std::pair<TableName, ServedPtr>;

  ServedPtr cached(const TableName& name);
  ServedPtr load(const TableName& name);
  std::shared_ptr<Queue> queue_of(Queues& all, const TableName& name);

  CatalogBackend& backend_;

  std::mutex mutex_;
  Reservation held_;
  std::list<Item> newest_first_;
  std::map<TableName, std::list<Item>::iterator> by_name_;
  Queues turns_;
  Queues loads_;
};

}  // namespace nunatak::server
