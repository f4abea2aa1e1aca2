#include "rows/arrow/row_keys.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "kernel/types/values.h"
#include "rows/arrow/cells.h"
#include "rows/arrow/visit_column.h"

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

// Bytes of a column that has no zeros, so that no value need be searched for them.
struct WithoutZeros {
  std::string_view bytes;
};

size_t encoded_size(WithoutZeros value) { return value.bytes.size() + 2; }

char* encode(WithoutZeros value, char* out) {
  return std::fill_n(std::ranges::copy(value.bytes, out).out, 2, '\0');
}

// As visit_column.
template <typename Visit>
void visit_key_column(const arrow::Array& column, Visit visit) {
  if (arrow::is_binary_like(column.type_id()) && column.length() > 0) {
    const auto& strings = static_cast<const arrow::BinaryArray&>(column);
    if (std::string_view(strings.GetView(0).data(), strings.total_values_length()).find('\0') ==
        std::string_view::npos)
      return visit([&](int64_t row) { return WithoutZeros{strings.GetView(row)}; });
  }
  visit_column(column, visit);
}

template <typename T>
char* encode(T number, char* out) {
  if constexpr (std::is_floating_point_v<T>) {
    using Bits = std::conditional_t<sizeof(T) == 4, int32_t, int64_t>;
    constexpr Bits kHighest = std::numeric_limits<Bits>::max();
    const Bits bits = std::isnan(number) ? kHighest : std::bit_cast<Bits>(number);
    return encode(bits < 0 ? bits ^ kHighest : bits, out);
  } else if constexpr (sizeof(T) == 8) {
    const uint64_t swapped = __builtin_bswap64(number) ^ 0x80;
    std::memcpy(out, &swapped, sizeof swapped);
    return out + sizeof swapped;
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

RowKeys leading_keys(const Batch& batch, size_t columns) {
  std::vector<KeyColumn> all(columns);
  for (int i = 0; i < std::ssize(all); ++i) all[i].values = batch->column(i);
  return {all, batch->num_rows()};
}

RowKeys::RowKeys(const std::vector<KeyColumn>& columns, int64_t rows, std::string_view prefix)
    : rows_(rows) {
  const bool is_even = std::ranges::all_of(columns, [](const KeyColumn& column) {
    const arrow::Array& values = *column.values;
    return arrow::is_primitive(values.type_id()) && values.null_count() == 0 && !column.descending;
  });
  is_even ? encode_evenly(columns, prefix) : encode_unevenly(columns, prefix);
}

// The same bytes as encode_unevenly gives, for numbers with no nulls.
void RowKeys::encode_evenly(const std::vector<KeyColumn>& columns, std::string_view prefix) {
  std::string blank(prefix);
  for (const KeyColumn& column : columns) {
    visit_column(*column.values, [&](auto get) { blank.append(1 + sizeof get(0), kPresent); });
  }
  const size_t width = width_ = blank.size();
  bytes_.resize(rows_ * width);
  if (bytes_.empty()) return;
  std::ranges::copy(blank, bytes_.begin());
  for (size_t filled = width; filled < bytes_.size(); filled *= 2) {
    std::memcpy(&bytes_[filled], bytes_.data(), std::min(filled, bytes_.size() - filled));
  }
  char* first = bytes_.data() + prefix.size();
  for (const KeyColumn& column : columns) {
    visit_column(*column.values, [&, rows = rows_](auto get) {
      char* const out = first + 1;
      for (int64_t row = 0; row < rows; ++row) encode(get(row), out + row * width);
      first = out + sizeof get(0);
    });
  }
}

void RowKeys::encode_unevenly(const std::vector<KeyColumn>& columns, std::string_view prefix) {
  const int64_t rows = rows_;
  offsets_.assign(rows + 1, prefix.size() + columns.size());
  arrow::ArrayVector arrays;
  for (const KeyColumn& column : columns) {
    const arrow::Array& array = *arrays.emplace_back(flatten(column.values));
    visit_key_column(array, [&, has_nulls = array.null_count() > 0](auto get) {
      for (int64_t row = 0; row < rows; ++row) {
        if (!has_nulls || array.IsValid(row)) offsets_[row + 1] += encoded_size(get(row));
      }
    });
  }
  offsets_[0] = 0;
  std::partial_sum(offsets_.begin(), offsets_.end(), offsets_.begin());
  bytes_.resize(offsets_.back());

  Pooled<char*> ends(rows);
  for (int64_t row = 0; row < rows; ++row) {
    ends[row] = std::ranges::copy(prefix, bytes_.data() + offsets_[row]).out;
  }
  for (size_t i = 0; i < columns.size(); ++i) {
    const arrow::Array& array = *arrays[i];
    const KeyColumn& column = columns[i];
    visit_key_column(array, [&, has_nulls = array.null_count() > 0](auto get) {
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
