// CAST, on one value.
#pragma once

#include "sql/spark/values/decimals.h"
#include "sql/spark/values/times.h"

namespace nunatak::spark {

// The cast must be one that can_cast allows, with no variant. A value that does not fit throws, or
// with `or_null` becomes null.
Value cast_value(const Value& value, const DataType& from, const DataType& to, const Zone& zone,
                 bool or_null = false);
std::string text_of(const Value& value, const DataType& type, const Zone& zone);

// Of an integral or a decimal.
inline Decimal decimal_of(const Value& value, const DataType& type) {
  return {type.kind == kDecimal ? value.unscaled() : value.integer(), type.scale};
}
// For a type that is held as an integer.
bool is_in_range(Int128 number, const DataType& type);
// Throws unless it is.
int64_t in_range(Int128 number, const DataType& type);

// Bytes that are in the order of the values, with nulls first inside them. Equal values, such as
// the two zeros, have equal keys.
std::string order_key(const Value& value);

}  // namespace nunatak::spark
