#include "rows/formats/parquet/parquet_values.h"

#include "kernel/base/bytes.h"

namespace nunatak {
namespace {

using enum TypeId;
using Physical = parquet::Type;

// How many of a type's ticks make one of the column's; 0 if that is no whole number.
int64_t ticks_per_unit(parquet::LogicalType::TimeUnit::unit unit, const Type& type) {
  using Unit = parquet::LogicalType::TimeUnit;
  return ticks_per_second(type) / (unit == Unit::MILLIS   ? 1'000
                                   : unit == Unit::MICROS ? 1'000'000
                                                          : 1'000'000'000);
}

}  // namespace

Value StoredValues::decode(std::string_view bytes) const {
  if (factor_ == 0) return {};
  const auto load = [&]<typename T>(T) -> Value {
    if (bytes.size() != sizeof(T)) return {};
    const T number = load_little_endian<T>(bytes.data());
    if constexpr (std::is_floating_point_v<T>) {
      return double{number};
    } else {
      int64_t scaled = 0;
      if (__builtin_mul_overflow(int64_t{number}, factor_, &scaled)) return {};
      return type_.id == kDecimal ? Value(Int128{scaled}) : Value(scaled);
    }
  };
  switch (column_.physical_type()) {
    case Physical::BOOLEAN: return bytes.size() == 1 ? Value(bytes[0] != 0) : Value();
    case Physical::INT32: return load(int32_t{});
    case Physical::INT64: return load(int64_t{});
    case Physical::FLOAT: return load(float{});
    case Physical::DOUBLE: return load(double{});
    default:
      if (type_.id != kDecimal) return std::string(bytes);
      return bytes.empty() || bytes.size() > sizeof(Int128) ? Value() : from_big_endian(bytes);
  }
}

std::optional<uint64_t> StoredValues::hash(const parquet::BloomFilter& filter,
                                           const Value& value) const {
  if (factor_ != 1 || is_floating(type_) || type_.id == kBoolean) return std::nullopt;
  if (value.is<std::string>()) return filter.Hash(std::string_view(value.bytes()));
  const Int128 number = value.is<Int128>() ? value.unscaled() : value.integer();
  switch (column_.physical_type()) {
    case Physical::INT32: return filter.Hash(static_cast<int32_t>(number));
    case Physical::INT64: return filter.Hash(static_cast<int64_t>(number));
    case Physical::FIXED_LEN_BYTE_ARRAY:
      if (column_.type_length() > sizeof(Int128)) return std::nullopt;
      return filter.Hash(std::string_view(to_big_endian(number, column_.type_length())));
    default: return std::nullopt;
  }
}

int64_t StoredValues::factor() const {
  const parquet::LogicalType& logical = *column_.logical_type();
  const Physical::type physical = column_.physical_type();
  const bool is_integer = physical == Physical::INT32 || physical == Physical::INT64;
  if (column_.sort_order() == parquet::SortOrder::UNKNOWN) return 0;
  if (logical.is_decimal()) return type_.id == kDecimal && type_.scale == column_.type_scale();
  if (logical.is_date()) return type_.id == kDate;
  if (logical.is_time()) {
    const auto unit = static_cast<const parquet::TimeLogicalType&>(logical).time_unit();
    return type_.id == kTime ? ticks_per_unit(unit, type_) : 0;
  }
  if (logical.is_timestamp()) {
    const auto unit = static_cast<const parquet::TimestampLogicalType&>(logical).time_unit();
    return is_timestamp(type_) ? ticks_per_unit(unit, type_) : 0;
  }
  switch (type_.id) {
    case kBoolean: return physical == Physical::BOOLEAN;
    case kInt:
    case kLong: return is_integer && column_.sort_order() == parquet::SortOrder::SIGNED;
    case kFloat: return physical == Physical::FLOAT;
    case kDouble: return physical == Physical::FLOAT || physical == Physical::DOUBLE;
    case kString:
    case kBinary: return physical == Physical::BYTE_ARRAY;
    case kUuid:
    case kFixed: return physical == Physical::FIXED_LEN_BYTE_ARRAY;
    default: return 0;
  }
}

}  // namespace nunatak
