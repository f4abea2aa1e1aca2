#include "engine/row_keys.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "engine/cells.h"
#include "engine/visit_column.h"
#include "types/values.h"

namespace nunatak {
namespace {

constexpr char kNullFirst = 0;
constexpr char kPresent = 1;
constexpr char kNullLast = 2;

template <typename T>
size_t encoded_size(T) {
  return sizeof(T);
}

size_t encoded_size(std::string_view bytes) {
  return bytes.size() + std::ranges::count(bytes, '\0') + 2;
}

// A zero is followed by 0xFF, so that two zeros end the value and sort below any longer one.
char* encode(std::string_view bytes, char* out) {
  for (size_t zero; (zero = bytes.find('\0')) != bytes.npos; bytes.remove_prefix(zero + 1)) {
    out = std::copy_n(bytes.data(), zero + 1, out);
    *out++ = '\xFF';
  }
  return std::fill_n(std::ranges::copy(bytes, out).out, 2, '\0');
}

template <typename T>
char* encode(T number, char* out) {
  if constexpr (std::is_floating_point_v<T>) {
    using Bits = std::conditional_t<sizeof(T) == 4, int32_t, int64_t>;
    constexpr Bits kHighest = std::numeric_limits<Bits>::max();
    const Bits bits = std::isnan(number) ? kHighest : std::bit_cast<Bits>(number);
    return encode(bits < 0 ? bits ^ kHighest : bits, out);
  } else {
    auto bytes = std::bit_cast<std::array<char, sizeof(T)>>(number);
    bytes.back() ^= '\x80';
    return std::ranges::reverse_copy(bytes, out).out;
  }
}

// Nested and all-null columns become binary ones.
ArrayPtr flatten(const ArrayPtr& column) {
  if (!arrow::is_nested(column->type_id()) && column->type_id() != arrow::Type::NA) return column;
  arrow::BinaryBuilder builder;
  std::string bytes;
  for (int64_t row = 0; row < column->length(); ++row) {
    bytes.clear();
    append_identity(bytes, value_at(*column, row));
    check(builder.Append(bytes));
  }
  return unwrap(builder.Finish());
}

}  // namespace

std::vector<KeyColumn> key_columns(const Batch& batch, const Fields& fields,
                                   const std::vector<int>& ids) {
  std::vector<KeyColumn> columns;
  columns.reserve(ids.size());
  for (const int id : ids) columns.push_back({column_by_id(batch, fields, id)});
  return columns;
}

RowKeys::RowKeys(const std::vector<KeyColumn>& columns, int64_t rows, std::string_view prefix)
    : offsets_(rows + 1, prefix.size() + columns.size()) {
  arrow::ArrayVector arrays;
  for (const KeyColumn& column : columns) {
    const arrow::Array& array = *arrays.emplace_back(flatten(column.values));
    visit_column(array, [&, has_nulls = array.null_count() > 0](auto get) {
      for (int64_t row = 0; row < rows; ++row) {
        if (!has_nulls || array.IsValid(row)) offsets_[row + 1] += encoded_size(get(row));
      }
    });
  }
  offsets_[0] = 0;
  std::partial_sum(offsets_.begin(), offsets_.end(), offsets_.begin());
  bytes_.resize(offsets_.back());

  std::vector<char*> ends(rows);
  for (int64_t row = 0; row < rows; ++row) {
    ends[row] = std::ranges::copy(prefix, bytes_.data() + offsets_[row]).out;
  }
  for (size_t i = 0; i < columns.size(); ++i) {
    const arrow::Array& array = *arrays[i];
    const KeyColumn& column = columns[i];
    visit_column(array, [&, has_nulls = array.null_count() > 0](auto get) {
      for (int64_t row = 0; row < rows; ++row) {
        char* const start = ends[row]++;
        if (has_nulls && array.IsNull(row)) {
          *start = column.nulls_first ? kNullFirst : kNullLast;
          continue;
        }
        *start = kPresent;
        ends[row] = encode(get(row), start + 1);
        if (column.descending) std::transform(start + 1, ends[row], start + 1, std::bit_not());
      }
    });
  }
}

}  // namespace nunatak
