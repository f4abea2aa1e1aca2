// Values by key, within an eighth of the memory that is left. The least recently used go first.
#pragma once

#include <list>
#include <mutex>
#include <optional>
#include <unordered_map>

#include "kernel/base/memory_ledger.h"

namespace nunatak {

// Any thread may call any method.
class RecentCache {
 public:
  using Item = std::shared_ptr<void>;

  explicit RecentCache(std::shared_ptr<MemoryLedger> ledger)
      : held_(std::move(ledger), Share::kEighth) {}

  std::optional<Item> find(std::string_view key);
  Item take(std::string_view key);  // And forgets it.
  // A null item takes its place among the others, but no memory. So finding it later shows that
  // the real one would have stayed, and what is read only once is never kept.
  void put(std::string key, Item item, int64_t bytes);

 private:
  struct Entry {
    std::string key;
    Item item;
    int64_t bytes = 0;
  };

  void count(const Entry& entry, int sign);
  void remove(std::list<Entry>::iterator entry);

  std::mutex mutex_;
  Reservation held_;
  int64_t placed_bytes_ = 0;
  std::list<Entry> newest_first_;
  std::unordered_map<std::string_view, std::list<Entry>::iterator> by_key_;
};

}  // namespace nunatak
