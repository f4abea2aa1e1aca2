#include "kernel/types/values.h"

#include <array>
#include <cmath>

#include "kernel/base/bytes.h"
#include "kernel/base/text.h"
#include "kernel/types/geospatial/geometry.h"

namespace nunatak {
namespace {

using enum TypeId;

template <typename T>
int three_way(const T& a, const T& b) {
  return (a > b) - (a < b);
}

Value increment_text(std::string text) {
  while (!text.empty()) {
    size_t start = text.size() - 1;
    while (start > 0 && is_utf8_continuation(text[start])) --start;
    std::string_view last = std::string_view(text).substr(start);
    const char32_t next = take_code_point(last) + 1;
    text.resize(start);
    if (next > 0x10FFFF) continue;
    append_code_point(text, next == 0xD800 ? 0xE000 : next);
    return text;
  }
  return {};
}

Value increment_bytes(std::string bytes) {
  while (!bytes.empty() && bytes.back() == '\xFF') bytes.pop_back();
  if (bytes.empty()) return {};
  bytes.back() = static_cast<char>(static_cast<uint8_t>(bytes.back()) + 1);
  return bytes;
}

// X and Y, then Z if there is a Z or an M, and then M.
std::string encode_point(const Position& position) {
  const size_t axes = !std::isnan(position[3]) ? 4 : !std::isnan(position[2]) ? 3 : 2;
  return {reinterpret_cast<const char*>(position.data()), axes * sizeof(double)};
}

Value decode_point(std::string_view bytes) {
  if (bytes.size() != 16 && bytes.size() != 24 && bytes.size() != 32) return {};
  Position position{NAN, NAN, NAN, NAN};
  std::memcpy(position.data(), bytes.data(), bytes.size());
  return point_wkb(position);
}

}  // namespace

bool Value::operator==(const Value& other) const {
  if (!is<double>() || !other.is<double>()) return data_ == other.data_;
  return is_nan(*this) ? is_nan(other)
                       : std::bit_cast<uint64_t>(real()) == std::bit_cast<uint64_t>(other.real());
}

Int128 power_of_ten(int exponent) {
  static constexpr auto kPowers = [] {
    std::array<Int128, 39> powers{1};
    for (size_t i = 1; i < powers.size(); ++i) powers[i] = powers[i - 1] * 10;
    return powers;
  }();
  return kPowers.at(exponent);
}

int decimal_bytes(int precision) {
  return static_cast<int>(to_big_endian(power_of_ten(precision) - 1).size());
}

int compare(const Value& a, const Value& b) {
  if (a.is<int64_t>()) return three_way(a.integer(), b.integer());
  if (a.is<std::string>()) return three_way(a.bytes().compare(b.bytes()), 0);
  if (a.is<double>()) return compare(a.real(), b.real());
  if (a.is<Int128>()) return three_way(a.unscaled(), b.unscaled());
  return three_way(a.boolean(), b.boolean());
}

bool bound_less(const Value& a, const Value& b) {
  const int order = compare(a, b);
  if (order != 0 || !a.is<double>()) return order < 0;
  return std::signbit(a.real()) && !std::signbit(b.real());
}

bool is_nan(const Value& value) { return value.is<double>() && std::isnan(value.real()); }

std::string encode_bound(const Type& type, const Value& value) {
  if (is_geospatial(type)) return encode_point(read_wkb(value.bytes()).position(0));
  if (value.is<std::string>()) return value.bytes();
  std::string bytes;
  switch (type.id) {
    case kBoolean: bytes += static_cast<char>(value.boolean()); break;
    case kInt:
    case kDate: append_little_endian(bytes, static_cast<int32_t>(value.integer())); break;
    case kFloat: append_little_endian(bytes, static_cast<float>(value.real())); break;
    case kDouble: append_little_endian(bytes, value.real()); break;
    case kDecimal: return to_big_endian(value.unscaled());
    default: append_little_endian(bytes, value.integer());
  }
  return bytes;
}

Value decode_bound(const Type& type, std::string_view bytes) {
  const size_t size = bytes.size();
  if (is_geospatial(type)) return decode_point(bytes);
  if (!is_scalar(type)) return {};
  if (!is_stored_as_number(type)) return std::string(bytes);
  if (type.id == kBoolean) return size == 1 ? Value(bytes[0] != 0) : Value();
  if (type.id == kDecimal) return size >= 1 && size <= 16 ? Value(from_big_endian(bytes)) : Value();
  if (size == 8) {
    return is_floating(type) ? Value(load_little_endian<double>(bytes.data()))
                             : Value(load_little_endian<int64_t>(bytes.data()));
  }
  if (size != 4) return {};
  if (is_floating(type)) return double{load_little_endian<float>(bytes.data())};
  int64_t value = load_little_endian<int32_t>(bytes.data());
  if (is_timestamp(type) && __builtin_mul_overflow(value, ticks_per_day(type), &value)) return {};
  return value;
}

Value truncate_lower_bound(const Type& type, const Value& value, size_t length) {
  if (type.id == kString) return std::string(first_code_points(value.bytes(), length));
  return type.id == kBinary ? Value(value.bytes().substr(0, length)) : value;
}

Value truncate_upper_bound(const Type& type, const Value& value, size_t length) {
  Value prefix = truncate_lower_bound(type, value, length);
  if (prefix == value) return prefix;
  return type.id == kString ? increment_text(prefix.bytes()) : increment_bytes(prefix.bytes());
}

void append_identity(std::string& key, const Value& value) {
  key += static_cast<char>(value.is_null());
  if (value.is<int64_t>()) {
    append_little_endian(key, value.integer());
  } else if (value.is<std::string>()) {
    append_little_endian(key, value.bytes().size());
    key += value.bytes();
  } else if (value.is<double>()) {
    append_little_endian(key, is_nan(value) ? double{NAN} : value.real());
  } else if (value.is<Int128>()) {
    append_little_endian(key, value.unscaled());
  } else if (value.is<bool>()) {
    key += static_cast<char>(value.boolean());
  } else if (value.is<Value::List>()) {
    append_little_endian(key, value.list().size());
    for (const Value& item : value.list()) append_identity(key, item);
  }
}

}  // namespace nunatak
