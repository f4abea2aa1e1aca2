#include <cmath>

#include "kernel/base/bytes.h"
#include "kernel/base/text.h"
#include "kernel/types/geospatial/geometry.h"
#include "kernel/types/value_text.h"
#include "kernel/types/values.h"
#include "kernel/types/variant/variant.h"

namespace nunatak {
namespace {

using enum TypeId;

std::string format_real(const Type& type, double value) {
  if (std::isnan(value)) return "NaN";
  if (std::isinf(value)) return value < 0 ? "-Infinity" : "Infinity";
  const double size = std::abs(value);
  const auto style = size == 0 || (size >= 1e-4 && size < 1e16) ? std::chars_format::fixed
                                                                : std::chars_format::scientific;
  char digits[48];
  char* const end = digits + sizeof digits;
  std::string text(digits, type.id == kFloat
                               ? std::to_chars(digits, end, static_cast<float>(value), style).ptr
                               : std::to_chars(digits, end, value, style).ptr);
  if (style == std::chars_format::fixed && value == std::trunc(value)) text += ".0";
  return text;
}

// Dividing 128 bits is slow, so most decimals come as 64.
template <typename Unsigned>
std::string format_decimal(Unsigned magnitude, bool is_negative, int scale) {
  std::array<char, 48> text;
  char* first = text.end();
  for (int place = 0; magnitude != 0 || place <= scale; ++place, magnitude /= 10) {
    if (place == scale && scale > 0) *--first = '.';
    *--first = static_cast<char>('0' + magnitude % 10);
  }
  if (is_negative) *--first = '-';
  return {first, text.end()};
}

std::string format_decimal(Int128 unscaled, int scale) {
  const auto magnitude = unscaled < 0 ? -static_cast<__uint128_t>(unscaled) : unscaled;
  return magnitude <= UINT64_MAX
             ? format_decimal(static_cast<uint64_t>(magnitude), unscaled < 0, scale)
             : format_decimal(magnitude, unscaled < 0, scale);
}

std::string format_temporal(const Type& type, int64_t ticks) {
  std::string text;
  if (type.id != kTime) append_date(text, floor_div(ticks, ticks_per_day(type)));
  if (type.id == kDate) return text;
  if (type.id != kTime) text += 'T';
  append_time(text, floor_mod(ticks, ticks_per_day(type)), ticks_per_second(type));
  if (is_zoned(type)) text += "+00:00";
  return text;
}

void write_primitive(JsonWriter& out, const Type& type, const Value& value, bool quote_decimals) {
  if (value.is_null()) {
    out.raw("null");
  } else if (type.id == kBoolean || is_integer(type) ||
             (is_floating(type) && std::isfinite(value.real())) ||
             (type.id == kDecimal && !quote_decimals)) {
    out.raw(format_value(type, value));
  } else {
    out.value(format_value(type, value));
  }
}

}  // namespace

std::string format_value(const Type& type, const Value& value) {
  if (value.is_null()) return "";
  if (type.is_nested() || type.id == kVariant) {
    JsonWriter out;
    write_readable_json(out, type, value);
    return out.take();
  }
  switch (type.id) {
    case kBoolean: return value.boolean() ? "true" : "false";
    case kInt:
    case kLong: return std::to_string(value.integer());
    case kFloat:
    case kDouble: return format_real(type, value.real());
    case kDecimal: return format_decimal(value.unscaled(), type.scale);
    case kString: return value.bytes();
    case kUuid: return format_uuid(value.bytes());
    case kGeometry:
    case kGeography: return format_wkt(value.bytes());
    default:
      return is_stored_as_number(type) ? format_temporal(type, value.integer())
                                       : to_hex(value.bytes());
  }
}

void write_readable_json(JsonWriter& out, const Type& type, const Value& value) {
  if (type.id == kVariant && !value.is_null()) return write_variant_json(out, value);
  if (value.is_null() || !type.is_nested()) return write_primitive(out, type, value, false);
  const Value::List& items = value.list();
  if (type.id == kList) {
    out.begin_array();
    for (const Value& item : items) write_readable_json(out, type.fields[0].type, item);
    out.end_array();
    return;
  }
  out.begin_object();
  for (size_t i = 0; i < items.size(); ++i) {
    const Field& field = type.fields[type.id == kMap ? 1 : i];
    out.key(type.id == kMap ? format_value(type.fields[0].type, items[i++]) : field.name);
    write_readable_json(out, field.type, items[i]);
  }
  out.end_object();
}

void write_spec_json(JsonWriter& out, const Type& type, const Value& value) {
  if (value.is_null() || !type.is_nested()) return write_primitive(out, type, value, true);
  const Value::List& items = value.list();
  const auto write_array = [&](size_t child) {
    out.begin_array();
    for (size_t i = child; i < items.size(); i += type.fields.size()) {
      write_spec_json(out, type.fields[child].type, items[i]);
    }
    out.end_array();
  };
  if (type.id == kList) return write_array(0);
  out.begin_object();
  if (type.id == kMap) {
    out.key("keys");
    write_array(0);
    out.key("values");
    write_array(1);
  }
  for (size_t i = 0; type.id == kStruct && i < items.size(); ++i) {
    if (items[i].is_null()) continue;
    write_spec_json(out.key(std::to_string(type.fields[i].id)), type.fields[i].type, items[i]);
  }
  out.end_object();
}

}  // namespace nunatak
