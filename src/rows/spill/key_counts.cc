#include "rows/spill/key_counts.h"

namespace nunatak {

void KeyCounts::add(const RowKeys& keys) {
  const int64_t first = std::ssize(counts_);
  first_rows_.add(keys, [&](int64_t row) { return -(first + row); });
  counts_.resize(first + keys.size());
  for (const int64_t found : first_rows_.find(keys)) ++counts_[-found];
  left_ += keys.size();
}

void KeyCounts::take(const RowKeys& keys, std::vector<uint8_t>& chosen) {
  const std::vector<int64_t> found = first_rows_.find(keys);
  const std::lock_guard lock(mutex_);
  for (size_t row = 0; row < found.size(); ++row) {
    if (found[row] == KeyTable::kAbsent) chosen[row] = 0;
    if (chosen[row] == 0) continue;
    int64_t& count = counts_[-found[row]];
    if (count == 0) {
      chosen[row] = 0;
      ++spare_;
    } else {
      --count;
      --left_;
    }
  }
}

}  // namespace nunatak
