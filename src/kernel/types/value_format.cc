#include <cmath>

#include "kernel/base/bytes.h"
#include "kernel/base/text.h"
#include "kernel/types/geospatial/geometry.h"
#include "kernel/types/number_text.h"
#include "kernel/types/value_text.h"
#include "kernel/types/values.h"
#include "kernel/types/variant/variant.h"

namespace nunatak {
namespace {

using enum TypeId;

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
  char text[kMaxNumberText];
  switch (type.id) {
    case kBoolean: return value.boolean() ? "true" : "false";
    case kInt:
    case kLong: return std::to_string(value.integer());
    case kFloat: return {text, write_real(text, static_cast<float>(value.real()))};
    case kDouble: return {text, write_real(text, value.real())};
    case kDecimal: return {text, write_decimal(text, value.unscaled(), type.scale)};
    case kString: return value.bytes();
    case kUuid: return format_uuid(value.bytes());
    case kGeometry:
    case kGeography: return format_wkt(value.bytes());
    default:
      if (!is_stored_as_number(type)) return to_hex(value.bytes());
      return {text, write_temporal(text, type, value.integer())};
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
