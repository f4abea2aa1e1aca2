#include <algorithm>
#include <limits>

#include "kernel/base/bytes.h"
#include "kernel/base/error.h"
#include "kernel/base/text.h"
#include "kernel/types/geospatial/geometry.h"
#include "kernel/types/value_text.h"
#include "kernel/types/values.h"
#include "kernel/types/variant/variant_builder.h"

namespace nunatak {
namespace {

using enum TypeId;

std::optional<Value> parse_bytes(const Type& type, std::string_view text) {
  std::string digits(text.starts_with("0x") || text.starts_with("\\x") ? text.substr(2) : text);
  if (type.id == kUuid && digits.size() == 36) {
    for (const size_t at : {23, 18, 13, 8}) {
      if (digits[at] == '-') digits.erase(at, 1);
    }
  }
  auto bytes = from_hex(digits);
  if (!bytes || (type.id != kBinary && std::ssize(*bytes) != type.length)) return std::nullopt;
  return std::move(*bytes);
}

std::optional<Value> parse_encoded(const Type& type, std::string_view text) {
  try {
    return type.id == kVariant ? parse_variant(text) : Value(parse_geometry(type, text));
  } catch (const Error&) {
    return std::nullopt;
  }
}

std::optional<Rounded> parse_rounded(const Type& type, std::string_view text) {
  if (is_boolean_or_number(type)) return parse_scaled(text, type.scale);
  const auto moment = type.id == kTime ? parse_time(text) : parse_timestamp(text);
  // Dropping an offset would shift the time that the writer saw on the clock.
  if (!moment || (moment->has_offset && !is_zoned(type))) return std::nullopt;
  return to_ticks(*moment, type);
}

std::optional<bool> parse_boolean(std::string_view text) {
  for (const std::string_view word : {"true", "1", "t", "yes", "y"}) {
    if (equals_ignoring_case(text, word)) return true;
  }
  for (const std::string_view word : {"false", "0", "f", "no", "n"}) {
    if (equals_ignoring_case(text, word)) return false;
  }
  return std::nullopt;
}

}  // namespace

std::optional<Rounded> parse_scaled(std::string_view text, int scale) {
  const bool negative = text.starts_with('-');
  if (negative || text.starts_with('+')) text.remove_prefix(1);
  size_t end = 0;
  size_t point = text.npos;
  for (; end < text.size() && text[end] != 'e' && text[end] != 'E'; ++end) {
    if (text[end] == '.' && point == text.npos) {
      point = end;
    } else if (!is_digit(text[end])) {
      return std::nullopt;
    }
  }
  const auto exponent = end < text.size() ? parse_number<int>(text.substr(end + 1)) : 0;
  if (!exponent || end == (point == text.npos ? 0U : 1U)) return std::nullopt;

  constexpr Int128 kLargest = Int128{10'000'000'000'000'000'000U} * 10'000'000'000'000'000'000U;
  Rounded result;
  const auto push = [&](int digit) {
    result.floor = result.floor >= kLargest / 10 ? kLargest : result.floor * 10 + digit;
  };
  int64_t whole_digits = static_cast<int64_t>(std::min(point, end)) + *exponent + scale;
  for (const char c : text.substr(0, end)) {
    if (c == '.') continue;
    if (whole_digits-- > 0) {
      push(c - '0');
    } else if (c != '0') {
      result.exact = false;
    }
  }
  for (int64_t i = std::min<int64_t>(whole_digits, 39); i > 0; --i) push(0);
  if (negative) result.floor = -result.floor - !result.exact;
  return result;
}

Rounded to_ticks(const Moment& moment, const Type& type) {
  if (type.id == kDate) {
    return {floor_div<int64_t>(moment.seconds, 86'400),
            moment.seconds % 86'400 == 0 && moment.nanoseconds == 0};
  }
  if (is_nanoseconds(type)) return {Int128{moment.seconds} * 1'000'000'000 + moment.nanoseconds};
  return {Int128{moment.seconds} * 1'000'000 + moment.nanoseconds / 1000,
          moment.nanoseconds % 1000 == 0};
}

std::pair<Int128, Int128> range_of(const Type& type) {
  switch (type.id) {
    case kInt:
    case kDate: return {INT32_MIN, INT32_MAX};
    case kDecimal: return {1 - power_of_ten(type.precision), power_of_ten(type.precision) - 1};
    case kTime: return {0, ticks_per_day(type) - 1};
    default: return {INT64_MIN, INT64_MAX};
  }
}

std::optional<double> parse_real(const Type& type, std::string_view text) {
  if (type.id == kFloat) return parse_number<float>(text);
  return parse_number<double>(text);
}

std::optional<Int128> parse_count(const Type& type, std::string_view text) {
  const auto rounded = parse_rounded(type, text);
  if (!rounded || !rounded->exact) return std::nullopt;
  const auto [least, greatest] = range_of(type);
  if (rounded->floor < least || rounded->floor > greatest) return std::nullopt;
  return rounded->floor;
}

std::optional<Value> parse_value(const Type& type, std::string_view text) {
  if (type.id == kUnknown || type.is_nested()) return std::nullopt;
  if (!is_scalar_or_unknown(type)) return parse_encoded(type, text);
  if (type.id == kString) return is_utf8(text) ? std::optional(std::string(text)) : std::nullopt;
  if (is_bytes(type)) return parse_bytes(type, text);
  if (type.id == kBoolean) return parse_boolean(text);
  if (is_floating(type)) return parse_real(type, text);
  const auto count = parse_count(type, text);
  if (!count) return std::nullopt;
  return type.id == kDecimal ? Value(*count) : Value(static_cast<int64_t>(*count));
}

Value read_spec_json(const Type& type, const Json& json) {
  if (json.is_null()) return {};
  Value::List values;
  if (type.id == kStruct) {
    for (const Field& field : type.fields) {
      const Json* member = json.find(std::to_string(field.id));
      values.push_back(member != nullptr ? read_spec_json(field.type, *member) : Value());
    }
    if (std::ranges::all_of(values, &Value::is_null)) values.clear();
  } else if (type.id == kList) {
    for (const Json& item : json.items())
      values.push_back(read_spec_json(type.fields[0].type, item));
  } else if (type.id == kMap) {
    const auto& keys = json["keys"].items();
    const auto& items = json["values"].items();
    if (keys.size() != items.size()) fail(kCorrupt, "a map's keys and values differ in number");
    for (size_t i = 0; i < keys.size(); ++i) {
      values.push_back(read_spec_json(type.fields[0].type, keys[i]));
      values.push_back(read_spec_json(type.fields[1].type, items[i]));
    }
  } else {
    auto value = json.kind() <= Json::Kind::kString ? parse_value(type, json.text()) : std::nullopt;
    if (!value) fail(kCorrupt, "{} is not a valid {}", excerpt(json.dump()), type.to_string());
    return std::move(*value);
  }
  return Value(std::move(values));
}

}  // namespace nunatak
