// Rows as byte strings, so that sorting, grouping and joining each need only one comparison.
#pragma once

#include <arrow/stl_allocator.h>

#include <string>
#include <string_view>
#include <vector>

#include "kernel/types/fields.h"
#include "rows/arrow/batch.h"

namespace nunatak {

// Arrow's pool has huge pages, which halve the cost of a lookup in a large table. It also keeps
// what one batch frees for the next, where malloc would return it to the system.
template <typename T>
using Pooled = std::vector<T, arrow::stl::allocator<T>>;

struct KeyColumn {
  ArrayPtr values;
  bool descending = false;
  bool nulls_first = true;
};

std::vector<KeyColumn> key_columns(const Batch& batch, const Fields& fields,
                                   const std::vector<int>& ids);

// Keys of columns of the same types are equal exactly when the values are ==, null matching null.
// They sort as the values do, except that nested values have an order of their own.
class RowKeys {
 public:
  RowKeys(const std::vector<KeyColumn>& columns, int64_t rows, std::string_view prefix = {});

  int64_t size() const { return rows_; }
  std::string_view operator[](int64_t row) const {
    if (offsets_.empty()) return {bytes_.data() + row * width_, width_};
    return {bytes_.data() + offsets_[row], offsets_[row + 1] - offsets_[row]};
  }

 private:
  void encode_evenly(const std::vector<KeyColumn>& columns, std::string_view prefix);
  void encode_unevenly(const std::vector<KeyColumn>& columns, std::string_view prefix);

  int64_t rows_;
  Pooled<char> bytes_;
  Pooled<size_t> offsets_;  // Empty if all keys have the same width.
  size_t width_ = 0;
};

// Of the batch's first columns.
RowKeys leading_keys(const Batch& batch, size_t columns);

using KeysOf = std::function<RowKeys(const Batch&)>;

}  // namespace nunatak
