#pragma once

#include <memory>
#include <shared_mutex>
#include <string>
#include <vector>

#include "kernel/base/runtime.h"
#include "rows/arrow/row_keys.h"
#include "rows/spill/key_run.h"

namespace nunatak {

// A hash table from row keys to the greatest number added for each. Past its budget it moves to
// temporary files. Any thread may call any method.
class KeyTable {
 public:
  static constexpr int64_t kAbsent = INT64_MIN;

  explicit KeyTable(const Runtime& runtime) : memory_(runtime.memory, Share::kQuarter) {}

  // Spares the table from growing step by step, as far as its budget allows.
  void expect(int64_t keys);
  void add(const RowKeys& keys, const std::function<int64_t(int64_t row)>& value_of);
  std::vector<int64_t> find(const RowKeys& keys) const;

 private:
  struct Slot {
    uint32_t tag = 0;     // Part of the hash; 0 for an empty slot.
    uint32_t record = 0;  // An offset in records_.
  };

  size_t slot_for(uint64_t rank, std::string_view key) const;
  void fill(Slot& slot, uint64_t rank, size_t record);
  const Slot& home_of(uint64_t rank) const { return slots_[hash_of(rank) & (slots_.size() - 1)]; }
  void ask_ledger();
  void make_room(size_t record_bytes);
  void rehash(size_t slots);
  void spill();

  Reservation memory_;
  size_t budget_ = 0;  // What the ledger allowed when keys last came.
  mutable std::shared_mutex mutex_;
  Pooled<char> records_;
  size_t used_ = 0;  // Of records_.
  Pooled<Slot> slots_ = Pooled<Slot>(64);
  // A byte for each slot. It rules out most absent keys with no branch and few cache misses.
  Pooled<uint64_t> filter_ = Pooled<uint64_t>(8);
  size_t count_ = 0;
  std::vector<std::unique_ptr<KeyRun>> runs_;  // Each over twice as long as the next.
};

}  // namespace nunatak
