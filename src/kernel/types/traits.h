// The families of types. Nothing else may rely on the order of TypeId.
#pragma once

#include "nunatak/schema.h"

namespace nunatak {

template <TypeId... kIds>
bool has_id(const Type& type) {
  return ((type.id == kIds) || ...);
}

inline bool is_integer(const Type& type) { return has_id<TypeId::kInt, TypeId::kLong>(type); }
inline bool is_floating(const Type& type) { return has_id<TypeId::kFloat, TypeId::kDouble>(type); }
inline bool is_number(const Type& type) {
  return is_integer(type) || is_floating(type) || type.id == TypeId::kDecimal;
}
inline bool is_boolean_or_number(const Type& type) {
  return type.id == TypeId::kBoolean || is_number(type);
}

inline bool is_nanoseconds(const Type& type) {
  return has_id<TypeId::kTimestampNs, TypeId::kTimestampTzNs>(type);
}
inline bool is_zoned(const Type& type) {
  return has_id<TypeId::kTimestampTz, TypeId::kTimestampTzNs>(type);
}
inline bool is_timestamp(const Type& type) {
  return type.id == TypeId::kTimestamp || is_zoned(type) || is_nanoseconds(type);
}
inline bool is_date_or_timestamp(const Type& type) {
  return type.id == TypeId::kDate || is_timestamp(type);
}
inline bool is_temporal(const Type& type) {
  return type.id == TypeId::kTime || is_date_or_timestamp(type);
}

// A boolean, a number, a date, a time or a timestamp.
inline bool is_stored_as_number(const Type& type) {
  return is_boolean_or_number(type) || is_temporal(type);
}
inline bool is_bytes(const Type& type) {
  return has_id<TypeId::kUuid, TypeId::kFixed, TypeId::kBinary>(type);
}
inline bool is_string_or_bytes(const Type& type) {
  return type.id == TypeId::kString || is_bytes(type);
}
// Its values have an order, and so can be compared, sorted and bounded.
inline bool is_scalar(const Type& type) {
  return is_stored_as_number(type) || is_string_or_bytes(type);
}

inline bool is_geospatial(const Type& type) {
  return has_id<TypeId::kGeometry, TypeId::kGeography>(type);
}
// Its bytes have a format of their own.
inline bool is_encoded(const Type& type) {
  return type.id == TypeId::kVariant || is_geospatial(type);
}
inline bool is_scalar_or_unknown(const Type& type) {
  return type.id == TypeId::kUnknown || is_scalar(type);
}

}  // namespace nunatak
