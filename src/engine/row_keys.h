// Rows as byte strings, so that sorting, grouping and joining each need only one comparison.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "engine/batch.h"
#include "types/fields.h"

namespace nunatak {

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

  int64_t size() const { return std::ssize(offsets_) - 1; }
  std::string_view operator[](int64_t row) const {
    return {bytes_.data() + offsets_[row], offsets_[row + 1] - offsets_[row]};
  }

 private:
  std::vector<char> bytes_;
  std::vector<size_t> offsets_;
};

using KeysOf = std::function<RowKeys(const Batch&)>;

}  // namespace nunatak
