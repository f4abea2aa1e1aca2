// Between JSON and typed values.

#include "kernel/base/text.h"
#include "kernel/types/variant/variant_builder.h"
#include "sql/spark/types/coercion.h"
#include "sql/spark/values/date_patterns.h"
#include "sql/spark/values/json.h"

namespace nunatak::spark {
namespace {

using Form = JsonValue::Form;

Value time_of_text(const std::string& text, const DataType& type, const JsonOptions& options) {
  const std::string& format = type.kind == kDate        ? options.date_format
                              : type.kind == kTimestamp ? options.timestamp_format
                                                        : "";
  if (format.empty()) return cast_value(text, kString, type, options.zone, true);
  const auto time = DatePattern(format).parse(text);
  if (!time) return {};
  return type.kind == kDate ? day_of(time->local)
                            : time->zone.value_or(options.zone).to_instant(time->local);
}

Value single_of(const JsonValue& json, const DataType& type, const JsonOptions& options) {
  const bool is_number = json.form == Form::kInteger || json.form == Form::kFraction;
  const bool is_text = json.form == Form::kText;
  const auto read = [&](const DataType& as) {
    return cast_value(json.text, kString, as, options.zone, true);
  };
  if (type.kind == kString) return json.content();
  if (type.kind == kVariant) return parse_variant(json.dump());
  if (type.kind == kBoolean) return json.form == Form::kBoolean ? read(type) : Value();
  if (type.is_integral()) return json.form == Form::kInteger ? read(type) : Value();
  if (type.kind == kDecimal) {
    return is_number || is_text
               ? cast_value(join(split(json.text, ','), ""), kString, type, options.zone, true)
               : Value();
  }
  if (type.is_floating())
    return is_number || (is_text && (json.text == "NaN" || json.text.ends_with("Infinity") ||
                                     json.text.ends_with("INF")))
               ? read(type)
               : Value();
  if (type.kind == kTimestamp && json.form == Form::kInteger)
    return cast_value(read(kLong), kLong, type, options.zone, true);
  if (!is_text) return {};
  if (type.is_datetime()) return time_of_text(json.text, type, options);
  if (type.kind != kBinary) return type.is_interval() ? read(type) : Value();
  const auto bytes = from_base64(json.text);
  return bytes ? Value(*bytes) : Value();
}

std::string as_json_text(std::string text) {
  return JsonValue{Form::kText, std::move(text)}.dump();
}

}  // namespace

Value from_json(const JsonValue& json, const DataType& type, const JsonOptions& options,
                bool& is_damaged) {
  if (json.form == Form::kNull) return {};
  if (!type.is_nested() || json.form != (type.kind == kArray ? Form::kArray : Form::kObject)) {
    Value value = type.is_nested() ? Value() : single_of(json, type, options);
    is_damaged |= value.is_null();
    return value;
  }
  Value::List items;
  for (size_t i = 0; i < type.names.size(); ++i) {
    const JsonValue* member = json.find(type.names[i]);
    items.push_back(member != nullptr ? from_json(*member, type.items[i], options, is_damaged)
                                      : Value());
  }
  for (size_t i = 0; type.kind != kStruct && i < json.items.size(); ++i) {
    if (type.kind == kMap) items.emplace_back(json.keys[i]);
    items.push_back(from_json(json.items[i], type.items.back(), options, is_damaged));
    // Only a struct keeps the part of it that could be read.
    if (items.back().is_null() && json.items[i].form != Form::kNull) return {};
  }
  return Value(std::move(items));
}

std::string to_json(const Value& value, const DataType& type, const JsonOptions& options) {
  if (value.is_null()) return "null";
  if (type.kind == kVariant) {
    JsonWriter out;
    write_variant_json(out, value);
    return out.take();
  }
  if (type.is_nested()) {
    const Value::List& items = value.list();
    std::vector<std::string> parts;
    for (size_t i = 0; i < items.size(); ++i) {
      if (type.kind == kStruct && items[i].is_null() && !options.keeps_nulls) continue;
      std::string key;
      if (type.kind == kStruct) key = as_json_text(type.names[i]) + ":";
      if (type.kind == kMap) {
        if (type.items[0].is_nested() || type.items[0].is_datetime())
          refuse("to_json of a map with {} keys", type.items[0].to_sql());
        key = as_json_text(text_of(items[i++], type.items[0], options.zone)) + ":";
      }
      parts.push_back(key + to_json(items[i], type.items[i % type.items.size()], options));
    }
    return type.kind == kArray ? "[" + join(parts, ",") + "]" : "{" + join(parts, ",") + "}";
  }
  const auto formatted = [&](const std::string& given, std::string_view usual, int64_t time,
                             const Zone* zone) {
    return as_json_text(DatePattern(given.empty() ? usual : given).format(time, zone));
  };
  switch (type.kind) {
    case kDate:
      return formatted(options.date_format, "yyyy-MM-dd",
                       exact_product(value.integer(), kDayMicros), nullptr);
    case kTimestamp:
      return formatted(options.timestamp_format, "yyyy-MM-dd'T'HH:mm:ss.SSSXXX", value.integer(),
                       &options.zone);
    case kTimestampNtz: return formatted("", "yyyy-MM-dd'T'HH:mm:ss.SSS", value.integer(), nullptr);
    case kBinary: return as_json_text(to_base64(value.bytes()));
    case kDecimal: return scientific_text(decimal_of(value, type));
    default: break;
  }
  std::string text = text_of(value, type, options.zone);
  const bool is_bare = type.kind == kBoolean || type.is_integral() ||
                       (type.is_floating() && std::isfinite(value.real()));
  return is_bare ? text : as_json_text(std::move(text));
}

DataType infer_type(const JsonValue& json) {
  switch (json.form) {
    case Form::kNull: return kNull;
    case Form::kBoolean: return kBoolean;
    case Form::kFraction: return kDouble;
    case Form::kText: return json.text.empty() ? kNull : kString;
    case Form::kInteger:
      if (parse_number<int64_t>(json.text)) return kLong;
      return json.text.size() <= kMaxDigits ? type_of_decimal(json.text) : kDouble;
    default: break;
  }
  DataType all = json.form == Form::kArray ? DataType::array_of(kNull) : kStruct;
  for (size_t i = 0; i < json.items.size(); ++i) {
    const DataType item = infer_type(json.items[i]);
    all = merge_inferred(all, json.form == Form::kArray
                                  ? DataType::array_of(item)
                                  : DataType::struct_of({json.keys[i]}, {item}));
  }
  return all;
}

DataType merge_inferred(const DataType& a, const DataType& b) {
  if (a.kind != b.kind || !a.is_nested()) return wider_type(a, b, false).value_or(kString);
  if (a.kind == kArray) return DataType::array_of(merge_inferred(a.items[0], b.items[0]));
  DataType both = a;
  for (size_t i = 0; i < b.names.size(); ++i) {
    const auto place = std::ranges::lower_bound(both.names, b.names[i]) - both.names.begin();
    if (place == std::ssize(both.names) || both.names[place] != b.names[i]) {
      both.names.insert(both.names.begin() + place, b.names[i]);
      both.items.emplace(both.items.begin() + place);
    }
    both.items[place] = merge_inferred(both.items[place], b.items[i]);
  }
  return both;
}

DataType finish_inferred(const DataType& type) {
  if (!type.is_nested()) return type.kind == kNull ? kString : type;
  DataType finished(type.kind);
  for (size_t i = 0; i < type.items.size(); ++i) {
    DataType item = finish_inferred(type.items[i]);
    if (item.is_nested() && item.items.empty()) continue;
    finished.items.push_back(std::move(item));
    if (type.kind == kStruct) finished.names.push_back(type.names[i]);
  }
  return finished.items.empty() ? kStruct : finished;
}

}  // namespace nunatak::spark
