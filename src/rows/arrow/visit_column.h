#pragma once

#include <cmath>
#include <string_view>
#include <type_traits>

#include "kernel/base/bytes.h"
#include "rows/arrow/batch.h"

namespace nunatak {

// Calls visit(get) once, where get(row) is that row's value as the cheapest C++ type that holds
// it: bool, int32_t, int64_t, float, double, Int128 or std::string_view. What it gives for a null
// row means nothing. The array has a primitive type that to_arrow gives, other than null.
template <typename Visit>
decltype(auto) visit_column(const arrow::Array& array, Visit&& visit) {
  const auto numbers = [&]<typename T>(T) {
    return [values = array.data()->GetValues<T>(1)](int64_t row) { return values[row]; };
  };
  switch (array.type_id()) {
    case arrow::Type::BOOL:
      return visit([&flags = static_cast<const arrow::BooleanArray&>(array)](int64_t row) {
        return flags.Value(row);
      });
    case arrow::Type::INT32:
    case arrow::Type::DATE32: return visit(numbers(int32_t{}));
    case arrow::Type::FLOAT: return visit(numbers(float{}));
    case arrow::Type::DOUBLE: return visit(numbers(double{}));
    case arrow::Type::DECIMAL128:
      return visit([values = static_cast<const arrow::Decimal128Array&>(array).raw_values()](
                       int64_t row) { return load_little_endian<Int128>(values + 16 * row); });
    case arrow::Type::STRING:
    case arrow::Type::BINARY:
      return visit([&bytes = static_cast<const arrow::BinaryArray&>(array)](int64_t row) {
        return bytes.GetView(row);
      });
    case arrow::Type::FIXED_SIZE_BINARY:
      return visit([&bytes = static_cast<const arrow::FixedSizeBinaryArray&>(array)](int64_t row) {
        return bytes.GetView(row);
      });
    case arrow::Type::INT64:
    case arrow::Type::TIME64:
    case arrow::Type::TIMESTAMP: return visit(numbers(int64_t{}));
    default:
      fail(kUnsupported, "a column of Arrow type {} cannot be used here", array.type()->name());
  }
}

// In SQL's order, which has NaN above every number.
template <typename T>
bool sql_less(T a, T b) {
  if constexpr (std::is_floating_point_v<T>) {
    return !std::isnan(a) && !(a >= b);
  } else {
    return a < b;
  }
}

template <typename T>
Value to_value(T cell) {
  if constexpr (std::is_same_v<T, std::string_view>) {
    return std::string(cell);
  } else {
    return cell;
  }
}

// The reverse. A string_view points into the Value.
template <typename T>
T from_value(const Value& value) {
  if constexpr (std::is_same_v<T, std::string_view>) {
    return value.bytes();
  } else if constexpr (std::is_same_v<T, bool>) {
    return value.boolean();
  } else if constexpr (std::is_same_v<T, Int128>) {
    return value.unscaled();
  } else if constexpr (std::is_floating_point_v<T>) {
    return static_cast<T>(value.real());
  } else {
    return static_cast<T>(value.integer());
  }
}

}  // namespace nunatak
