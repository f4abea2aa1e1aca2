#pragma once

#include <mutex>

#include "rows/spill/key_table.h"

namespace nunatak {

// A multiset of row keys. All are added before any is taken. Any thread may call take().
class KeyCounts {
 public:
  explicit KeyCounts(const Runtime& runtime) : first_rows_(runtime) {}

  void add(const RowKeys& keys);
  // For each row that `chosen` has at 1, takes one of its key out, or else clears its place.
  void take(const RowKeys& keys, std::vector<uint8_t>& chosen);

  int64_t left() const { return left_; }
  // How often a key was met again after its last had been taken.
  int64_t spare() const { return spare_; }

 private:
  KeyTable first_rows_;          // Negated, since the table keeps the greatest.
  std::vector<int64_t> counts_;  // By a key's first row.
  std::mutex mutex_;
  int64_t left_ = 0;
  int64_t spare_ = 0;
};

}  // namespace nunatak
