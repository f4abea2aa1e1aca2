#include "sql/spark/values/casts.h"

#include "kernel/base/text.h"
#include "kernel/types/values.h"

namespace nunatak::spark {
namespace {

// Each gives null for a value that does not fit.
template <typename T>
Value or_nothing(const std::optional<T>& value) {
  return value ? Value(*value) : Value();
}

Value whole(Int128 number, const DataType& to) {
  return is_in_range(number, to) ? Value(static_cast<int64_t>(number)) : Value();
}

Value whole_of_double(double number, const DataType& to) {
  constexpr double kLimit = 0x1p63;
  if (!(std::abs(number) <= kLimit)) return {};
  return whole(number == kLimit ? INT64_MAX : static_cast<Int128>(number), to);
}

Value boolean_of(std::string_view text) {
  const std::string word = to_lower(text);
  for (const char* yes : {"t", "true", "y", "yes", "1"}) {
    if (word == yes) return true;
  }
  for (const char* no : {"f", "false", "n", "no", "0"}) {
    if (word == no) return false;
  }
  return {};
}

Value timestamp_of(std::string_view text, const DataType& to, const Zone& session) {
  const auto time = read_timestamp(text);
  if (!time || (!time->has_date && to.kind == kTimestampNtz)) return {};
  if (to.kind == kTimestampNtz) return time->local;
  const Zone& zone = time->zone ? *time->zone : session;
  if (time->has_date) return zone.to_instant(time->local);
  const auto now =
      std::chrono::system_clock::now().time_since_epoch() / std::chrono::microseconds(1);
  return zone.to_instant(day_of(zone.to_local(now)) * kDayMicros + time->local);
}

Value from_text(const std::string& given, const DataType& to, const Zone& zone) {
  const std::string_view text = trim_all(given);
  if (to.is_integral()) {
    const auto number = parse_number<int64_t>(text);
    return number ? whole(*number, to) : Value();
  }
  if (to.is_floating()) return or_nothing(parse_floating(text, to.kind == kFloat));
  if (to.is_interval()) return or_nothing(read_interval(text, to));
  switch (to.kind) {
    case kBoolean: return boolean_of(text);
    case kDecimal: return or_nothing(parse_decimal(text, to));
    case kDate: return or_nothing(read_date(text));
    case kBinary: return given;
    default: return timestamp_of(text, to, zone);
  }
}

Value from_floating(double number, const DataType& to) {
  if (to.kind == kBoolean) return number != 0;
  if (to.is_floating()) return to.kind == kFloat ? double{static_cast<float>(number)} : number;
  if (to.kind == kDecimal) return or_nothing(parse_decimal(floating_text(number), to));
  return whole_of_double(to.kind == kTimestamp ? number * kSecondMicros : number, to);
}

Value from_exact(Decimal number, const DataType& to) {
  if (to.kind == kBoolean) return number.unscaled != 0;
  if (to.kind == kDecimal) return or_nothing(rescale(number, to));
  if (to.is_floating()) return or_nothing(parse_floating(decimal_text(number), to.kind == kFloat));
  if (to.is_integral()) return whole(number.unscaled / power_of_ten(number.scale), to);
  const Decimal unit{to.kind == kTimestamp ? kSecondMicros : size_of(to.last), 0};
  const DataType widest = DataType::decimal(kMaxDigits, 0);
  if (to.is_interval() && to.last != Unit::kSecond)
    number = {rescale(number, widest).value_or(0), 0};
  const auto amount =
      calculate('*', number, unit, widest, to.is_interval() ? Rounding::kHalfUp : Rounding::kDown);
  // Spark would wrap it, or take the last time that there is.
  if (to.kind == kTimestamp && !(amount && is_in_range(*amount, to)))
    refuse("a cast of {} seconds to TIMESTAMP, which is out of range,", decimal_text(number));
  return amount ? whole(*amount, to) : Value();
}

Value from_datetime(int64_t time, const DataType& from, const DataType& to, const Zone& zone) {
  if (to.is_integral()) return whole(floor_div(time, kSecondMicros), to);
  if (to.is_numeric()) return from_floating(static_cast<double>(time) / kSecondMicros, to);
  int64_t local = from.kind == kTimestamp ? zone.to_local(time) : time;
  if (from.kind == kDate && __builtin_mul_overflow(time, kDayMicros, &local)) return {};
  return to.kind == kDate ? day_of(local) : to.kind == kTimestamp ? zone.to_instant(local) : local;
}

Value from_interval(int64_t amount, const DataType& from, const DataType& to) {
  if (to.is_interval())
    return to.last == Unit::kSecond ? amount : amount - amount % size_of(to.last);
  return from_exact(
      from.last == Unit::kSecond ? Decimal{amount, 6} : Decimal{amount / size_of(from.last), 0},
      to);
}

Value cast_single(const Value& value, const DataType& from, const DataType& to, const Zone& zone) {
  if (to.kind == kString) return text_of(value, from, zone);
  if (from.kind == kString) return from_text(value.bytes(), to, zone);
  if (from.kind == kBoolean) return from_exact({value.boolean() ? 1 : 0, 0}, to);
  if (from.is_floating()) return from_floating(value.real(), to);
  if (from.is_numeric()) return from_exact(decimal_of(value, from), to);
  if (from.is_interval()) return from_interval(value.integer(), from, to);
  return from_datetime(value.integer(), from, to, zone);
}

void append_key(std::string& key, const Value& value) {
  key += value.is_null() ? '\1' : '\2';
  const auto append_number = [&](Int128 number, int bytes) {
    key += to_big_endian(number, bytes);
    key[key.size() - bytes] = static_cast<char>(key[key.size() - bytes] ^ 0x80);
  };
  if (value.is<bool>()) key += static_cast<char>(value.boolean());
  if (value.is<int64_t>()) append_number(value.integer(), 8);
  if (value.is<Int128>()) append_number(value.unscaled(), 16);
  if (value.is<double>()) {
    const auto bits =
        std::isnan(value.real()) ? INT64_MAX : std::bit_cast<int64_t>(value.real() + 0.0);
    append_number(bits < 0 ? bits ^ INT64_MAX : bits, 8);
  }
  if (value.is<std::string>()) {
    for (const char c : value.bytes()) c == '\0' ? key.append("\0\1", 2) : key += c;
    key.append(2, '\0');
  }
  if (value.is<Value::List>()) {
    for (const Value& item : value.list()) append_key(key, item);
    key += '\0';
  }
}

}  // namespace

Value cast_value(const Value& value, const DataType& from, const DataType& to, const Zone& zone,
                 bool or_null) {
  if (value.is_null() || (from.kind == to.kind && from == to)) return value;
  if (to.is_nested()) {
    Value::List items;
    for (const Value& item : value.list()) {
      const size_t i = items.size() % to.items.size();
      items.push_back(cast_value(item, from.items[i], to.items[i], zone, or_null));
      if (to.kind == kMap && i == 0 && items.back().is_null()) return {};
    }
    return Value(std::move(items));
  }
  Value result = cast_single(value, from, to, zone);
  if (result.is_null() && !or_null) {
    fail(kInvalidArgument, "the {} {} cannot be cast to {}; try_cast would give NULL",
         from.to_sql(), excerpt(text_of(value, from, zone)), to.to_sql());
  }
  return result;
}

std::string text_of(const Value& value, const DataType& type, const Zone& zone) {
  if (value.is_null()) return "null";
  if (type.is_integral()) return std::to_string(value.integer());
  if (type.is_floating()) return floating_text(value.real(), type.kind == kFloat);
  if (type.is_interval()) return interval_text(value.integer(), type);
  if (type.is_nested()) {
    std::string text = type.kind == kArray ? "[" : "{";
    for (size_t i = 0; const Value& item : value.list()) {
      if (i > 0) text += type.kind == kMap && i % 2 == 1 ? " -> " : ", ";
      text += text_of(item, type.items[i++ % type.items.size()], zone);
    }
    return text + (type.kind == kArray ? "]" : "}");
  }
  switch (type.kind) {
    case kBoolean: return value.boolean() ? "true" : "false";
    case kDecimal: return decimal_text(decimal_of(value, type));
    case kDate: return date_text(value.integer());
    case kTimestampNtz: return timestamp_text(value.integer());
    case kTimestamp: return timestamp_text(zone.to_local(value.integer()));
    case kString: return value.bytes();
    case kBinary:
      if (!is_utf8(value.bytes()))
        refuse("a string that is not UTF-8 ({})", excerpt(value.bytes()));
      return value.bytes();
    default: refuse("text from a value that holds a {}", type.to_sql());
  }
}

bool is_in_range(Int128 number, const DataType& type) {
  const int bits = type.kind == kByte                                                   ? 8
                   : type.kind == kShort                                                ? 16
                   : type.kind == kInt || type.kind == kDate || type.kind == kYearMonth ? 32
                                                                                        : 64;
  const Int128 limit = Int128{1} << (bits - 1);
  return number >= -limit && number < limit;
}

int64_t in_range(Int128 number, const DataType& type) {
  if (!is_in_range(number, type)) fail(kInvalidArgument, "the result overflows {}", type.to_sql());
  return static_cast<int64_t>(number);
}

std::string order_key(const Value& value) {
  std::string key;
  append_key(key, value);
  return key;
}

}  // namespace nunatak::spark
