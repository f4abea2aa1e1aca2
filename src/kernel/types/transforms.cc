#include "kernel/types/transforms.h"

#include <algorithm>

#include "kernel/base/bytes.h"
#include "kernel/base/error.h"
#include "kernel/base/text.h"
#include "kernel/types/calendar.h"
#include "kernel/types/value_text.h"
#include "kernel/types/values.h"

namespace nunatak {
namespace {

using enum TypeId;
using Kind = Transform::Kind;

constexpr std::string_view kNames[] = {"identity", "bucket", "truncate", "year",
                                       "month",    "day",    "hour",     "void"};

bool takes_width(Kind kind) { return kind == Kind::kBucket || kind == Kind::kTruncate; }

Value if_in_range(const Type& type, Int128 count) {
  const auto [least, greatest] = range_of(type);
  if (count < least || count > greatest) return {};
  return type.id == kDecimal ? Value(count) : Value(static_cast<int64_t>(count));
}

// The first source value of a year, month, day or hour.
Int128 start_of(Kind unit, const Type& source, int64_t ordinal) {
  if (unit == Kind::kHour) return Int128{ordinal} * 3600 * ticks_per_second(source);
  const int64_t months = unit == Kind::kYear ? ordinal * 12 : ordinal;
  const int64_t days =
      unit == Kind::kDay
          ? ordinal
          : days_from_civil({1970 + floor_div<int64_t>(months, 12),
                             static_cast<int>(floor_mod<int64_t>(months, 12)) + 1, 1});
  return Int128{days} * ticks_per_day(source);
}

std::pair<Value, Value> time_bounds(Kind unit, const Type& source, int64_t lower, int64_t upper) {
  if (std::min(lower, upper) < INT32_MIN || std::max(lower, upper) > INT32_MAX) return {};
  if (source.id == kDate && unit == Kind::kDay) return {lower, upper};
  // The hours of the most distant timestamps wrap around, to beyond this on the other side.
  constexpr int64_t kWrappedHours = (int64_t{1} << 32) - INT64_MAX / 3'600'000'000 - 2;
  if (unit == Kind::kHour && std::max(-lower, upper) >= kWrappedHours) return {};
  // Early writers stored values before 1970 one unit too high, and Java still stores one that is
  // 0.999999 s past a boundary before 1970 one unit too low.
  const int64_t slack = upper < 0 && source.id != kDate ? ticks_per_second(source) : 0;
  return {if_in_range(source, start_of(unit, source, lower <= 0 ? lower - 1 : lower)),
          if_in_range(source, start_of(unit, source, upper + 1) - 1 + slack)};
}

std::pair<Value, Value> truncation_bounds(int width, const Type& source, const Value& lower,
                                          const Value& upper) {
  if (source.id == kDecimal) {
    Int128 last = 0;
    if (__builtin_add_overflow(upper.unscaled(), width - 1, &last)) return {lower, {}};
    return {lower, last};
  }
  if (source.id == kString) {
    const bool whole = count_code_points(upper.bytes()) < static_cast<size_t>(width);
    return {lower, whole ? upper : Value(upper.bytes() + '\xFF')};  // No UTF-8 holds that byte.
  }
  if (source.id == kBinary) {
    if (std::ssize(upper.bytes()) < width) return {lower, upper};
    return {lower, truncate_upper_bound(source, upper.bytes() + '\0', upper.bytes().size())};
  }
  // The lowest values wrap around to the top of the range that they had when they were written.
  const Int128 last = Int128{upper.integer()} + width - 1;
  if (last > INT64_MAX || (last > INT32_MAX && lower.integer() <= INT32_MAX)) return {};
  return {lower, static_cast<int64_t>(last)};
}

}  // namespace

Transform parse_transform(std::string_view text) {
  const std::string name = to_lower(text.substr(0, text.find('[')));
  const std::string_view argument = text.substr(name.size());
  const auto kind = static_cast<Kind>(std::ranges::find(kNames, name) - std::begin(kNames));
  if (takes_width(kind) && argument.size() > 2 && argument.ends_with(']')) {
    const auto width = parse_number<int>(argument.substr(1, argument.size() - 2));
    if (width && *width > 0) return {kind, *width};
  } else if (kind != Kind::kUnknown && !takes_width(kind) && argument.empty()) {
    return {kind};
  }
  return {Kind::kUnknown, 0, std::string(text)};
}

std::string Transform::to_string() const {
  if (kind == Kind::kUnknown) return unknown_name;
  const std::string_view name = kNames[static_cast<int>(kind)];
  return takes_width(kind) ? str("{}[{}]", name, width) : std::string(name);
}

bool PartitionSpec::is_unpartitioned() const {
  return std::ranges::all_of(fields, [](const auto& f) { return f.transform.kind == Kind::kVoid; });
}

bool applies_to(const Transform& transform, const Type& source) {
  const TypeId id = source.id;
  switch (transform.kind) {
    case Kind::kIdentity: return is_scalar_or_unknown(source);
    case Kind::kBucket: return is_scalar(source) && id != kBoolean && !is_floating(source);
    case Kind::kTruncate:
      return id == kInt || id == kLong || id == kDecimal || id == kString || id == kBinary;
    case Kind::kHour: return is_timestamp(source);
    case Kind::kVoid: return true;
    case Kind::kUnknown: return false;
    default: return id == kDate || is_timestamp(source);
  }
}

Type result_type(const Transform& transform, const Type& source) {
  switch (transform.kind) {
    case Kind::kIdentity:
    case Kind::kTruncate:
    case Kind::kVoid: return source;
    case Kind::kDay: return kDate;
    case Kind::kUnknown: return kUnknown;
    default: return kInt;
  }
}

int bucket_of_bytes(std::string_view bytes, int buckets) {
  return static_cast<int>(murmur3(bytes) & INT32_MAX) % buckets;
}

std::string_view truncate_bytes(const Type& source, std::string_view bytes, int width) {
  return source.id == kString ? first_code_points(bytes, width) : bytes.substr(0, width);
}

int64_t transform_integer(const Transform& transform, const Type& source, int64_t value) {
  switch (transform.kind) {
    case Kind::kBucket:
      if (is_nanoseconds(source)) value = floor_div<int64_t>(value, 1000);
      return bucket_of_bytes({reinterpret_cast<const char*>(&value), 8}, transform.width);
    case Kind::kTruncate: {
      // Wraps at the bottom of the range as Java does, so that both agree on the partition.
      const uint64_t cut =
          static_cast<uint64_t>(value) - floor_mod<int64_t>(value, transform.width);
      return source.id == kInt ? static_cast<int32_t>(cut) : static_cast<int64_t>(cut);
    }
    case Kind::kHour:
      return static_cast<int32_t>(floor_div(value, 3600 * ticks_per_second(source)));
    case Kind::kDay: return floor_div(value, ticks_per_day(source));
    case Kind::kMonth:
    case Kind::kYear: {
      const CivilDate date = civil_from_days(floor_div(value, ticks_per_day(source)));
      const int64_t years = date.year - 1970;
      return transform.kind == Kind::kYear ? years : years * 12 + date.month - 1;
    }
    default: return value;
  }
}

Value apply_transform(const Transform& transform, const Type& source, const Value& value) {
  const Kind kind = transform.kind;
  if (kind == Kind::kUnknown) {
    fail(kUnsupported, "the transform {} is not supported", excerpt(transform.unknown_name));
  }
  if (value.is_null() || kind == Kind::kVoid) return {};
  if (kind == Kind::kIdentity) return value;
  if (value.is<int64_t>()) return transform_integer(transform, source, value.integer());
  if (kind == Kind::kBucket) return bucket_of_bytes(encode_bound(source, value), transform.width);
  if (source.id != kDecimal) {
    return std::string(truncate_bytes(source, value.bytes(), transform.width));
  }
  return value.unscaled() - floor_mod<Int128>(value.unscaled(), transform.width);
}

std::pair<Value, Value> source_bounds(const Transform& transform, const Type& source,
                                      const Value& lower, const Value& upper) {
  if (lower.is_null() || upper.is_null() || !applies_to(transform, source)) return {};
  switch (transform.kind) {
    case Kind::kIdentity: return {lower, upper};
    case Kind::kTruncate: return truncation_bounds(transform.width, source, lower, upper);
    case Kind::kBucket:
    case Kind::kVoid: return {};
    default: return time_bounds(transform.kind, source, lower.integer(), upper.integer());
  }
}

std::string format_partition_value(const Transform& transform, const Type& result,
                                   const Value& value) {
  if (value.is_null()) return "null";
  const Kind kind = transform.kind;
  if (result.id == kBinary || result.id == kFixed) return to_base64(value.bytes());
  if (kind != Kind::kYear && kind != Kind::kMonth && kind != Kind::kHour) {
    return format_value(result, value);
  }
  const int64_t ordinal = static_cast<int32_t>(value.integer());
  std::string text;
  if (kind == Kind::kHour) {
    append_date(text, floor_div<int64_t>(ordinal, 24));
    return str("{}-{:02}", text, floor_mod<int64_t>(ordinal, 24));
  }
  append_date(text, static_cast<int64_t>(start_of(kind, kDate, ordinal)));
  return text.substr(0, text.size() - (kind == Kind::kYear ? 6 : 3));
}

}  // namespace nunatak
