// Ordering values, and their binary forms.
#pragma once

#include <string>
#include <string_view>

#include "kernel/types/traits.h"

namespace nunatak {

inline int64_t ticks_per_second(const Type& type) {
  return is_nanoseconds(type) ? 1'000'000'000 : 1'000'000;
}
// Of a date or a timestamp.
inline int64_t ticks_per_day(const Type& type) {
  return type.id == TypeId::kDate ? 1 : 86'400 * ticks_per_second(type);
}

Int128 power_of_ten(int exponent);  // 0 to 38.
int decimal_bytes(int precision);   // The width of a fixed that holds it.

// SQL's order: NaN equals itself and is above every number, and -0.0 equals 0.0.
inline int compare(double a, double b) {
  if (a != a || b != b) return (a != a) - (b != b);
  return (a > b) - (a < b);
}
// For two primitive values of one type, neither null. Bytes compare unsigned.
int compare(const Value& a, const Value& b);
// The order of stored bounds, which also puts -0.0 below 0.0.
bool bound_less(const Value& a, const Value& b);
bool is_nan(const Value& value);

// The spec's single-value serialization.
std::string encode_bound(const Type& type, const Value& value);
// Reads bounds written before a promotion too. Null if the bytes do not fit the type.
Value decode_bound(const Type& type, std::string_view bytes);
// Cut to `length` code points or bytes, and still a bound. Null if no upper bound is that short.
Value truncate_lower_bound(const Type& type, const Value& value, size_t length);
Value truncate_upper_bound(const Type& type, const Value& value, size_t length);

// Bytes that are equal exactly when the values are ==, for use as a key in maps.
void append_identity(std::string& key, const Value& value);

}  // namespace nunatak
