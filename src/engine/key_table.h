#pragma once

#include <memory>
#include <shared_mutex>
#include <string>
#include <vector>

#include "engine/key_run.h"
#include "engine/row_keys.h"

namespace nunatak {

// A hash table from row keys to the greatest number added for each. Past its budget it moves to
// temporary files. Any thread may call any method.
class KeyTable {
 public:
  static constexpr int64_t kAbsent = INT64_MIN;

  explicit KeyTable(size_t budget_bytes) : budget_(budget_bytes) {}

  void add(const RowKeys& keys, const std::function<int64_t(int64_t row)>& value_of);
  std::vector<int64_t> find(const RowKeys& keys) const;

 private:
  struct Slot {
    uint32_t tag = 0;     // Part of the hash; 0 for an empty slot.
    uint32_t record = 0;  // An offset in records_.
  };

  size_t slot_for(uint64_t hash, std::string_view key) const;
  void prefetch(const std::vector<uint64_t>& hashes, int64_t row) const;
  void make_room(size_t record_bytes);
  void spill();

  const size_t budget_;
  mutable std::shared_mutex mutex_;
  std::string records_;
  std::vector<Slot> slots_ = std::vector<Slot>(64);
  size_t count_ = 0;
  std::vector<std::unique_ptr<KeyRun>> runs_;  // Each over twice as long as the next.
};

}  // namespace nunatak
