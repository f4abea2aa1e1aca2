// JSON and variants.

#include "sql/spark/values/json.h"

#include "kernel/types/variant/variant_builder.h"
#include "sql/spark/functions/families.h"

namespace nunatak::spark {
namespace {

using Form = JsonValue::Form;

// Puts the values of these options, or empty texts, in the place of the map that is argument `i`.
void take_options(Call& call, size_t i, const Names& known) {
  const Value given = call.size() > i ? call.constant(i) : Value();
  Names values(known.size());
  for (size_t at = 0; !given.is_null() && at < given.list().size(); at += 2) {
    const std::string& key = given.list()[at].bytes();
    const size_t place = std::ranges::find(known, to_lower(key)) - known.begin();
    if (place == known.size() || given.list()[at + 1].is_null())
      refuse("the option {} of {}", excerpt(key), call.name);
    values[place] = given.list()[at + 1].bytes();
  }
  call.arguments.resize(1);
  for (const std::string& value : values) call.add(kString, value);
}

Value parse_typed(const Row& r) {
  if (trim(r.text(0)).empty()) return {};
  auto json = JsonValue::parse(r.text(0), true);
  const DataType& type = r.result();
  if (json && json->form == Form::kObject && type.kind == kArray && type.items[0].kind == kStruct)
    json = JsonValue{.form = Form::kArray, .items = {std::move(*json)}};
  bool is_damaged = !json;
  Value value =
      json ? from_json(*json, type, {r.zone(), r.text(1), r.text(2)}, is_damaged) : Value();
  if (is_damaged && equals_ignoring_case(r.text(3), "failfast"))
    fail(kInvalidArgument, "{} is not JSON of the type {}", excerpt(r.text(0)), type.to_sql());
  if (type.kind != kStruct) return value;
  List fields = value.is_null() ? List(type.items.size()) : value.list();
  if (const auto kept = type.find_field("_corrupt_record");
      kept && type.items[*kept].kind == kString)
    fields[*kept] = is_damaged ? r[0] : Value();
  return Value(std::move(fields));
}

Typed bind_from_json(Call& call) {
  const Value schema = call.constant(1);
  const DataType type = parse_schema(schema.is_null() ? "" : schema.bytes());
  if ((!type.is_nested() && type.kind != kVariant) ||
      (type.kind == kMap && type.items[0].kind != kString))
    fail(kInvalidArgument, "from_json makes a struct, an array, or a map with keys of text");
  take_options(call, 2, {"dateformat", "timestampformat", "mode"});
  return call.kernel(type, parse_typed);
}

Typed bind_to_json(Call& call) {
  if (!call.type(0).is_nested() && call.type(0).kind != kVariant) call.fail_types();
  take_options(call, 1, {"dateformat", "timestampformat", "ignorenullfields"});
  return call.kernel(kString, [](const Row& r) -> Value {
    return to_json(r[0], r.type(0),
                   {r.zone(), r.text(1), r.text(2), equals_ignoring_case(r.text(3), "false")});
  });
}

Typed json_tuple(Call& call) {
  DataType row(kStruct);
  for (size_t i = 1; i < call.size(); ++i) row.names.push_back(str("c{}", i - 1));
  row.items.assign(row.names.size(), kString);
  return call.kernel(
      DataType::array_of(row), lenient([](const Row& r) {
        const auto json = r[0].is_null() ? std::nullopt : JsonValue::parse(r.text(0));
        List fields;
        for (size_t i = 1; i < r.size(); ++i) {
          const JsonValue* member = json && !r[i].is_null() ? json->find(r.text(i)) : nullptr;
          fields.push_back(member == nullptr || member->form == Form::kNull ? Value()
                                                                            : member->content());
        }
        return Value(List{Value(std::move(fields))});
      }));
}

DataType type_of_text(const std::string& text) {
  const auto json = JsonValue::parse(text, true);
  if (!json) fail(kInvalidArgument, "{} is not JSON", excerpt(text));
  return infer_type(*json);
}

Value read_variant(const VariantView& view, const DataType& type, const Zone& zone, bool or_null) {
  const auto unfit = [&] {
    if (!or_null)
      fail(kInvalidArgument, "the variant {} cannot be cast to {}", excerpt(view.to_json()),
           type.to_sql());
    return Value();
  };
  if (view.is_null()) return {};
  if (!view.is_object() && !view.is_array()) {
    const auto [stored, value] = view.primitive();
    const DataType own = DataType::of(stored);
    if (own.kind == kOther || stored.id == TypeId::kUuid)
      refuse("reading a variant's {}", stored.to_string());
    return can_cast(own, type) ? cast_value(value, own, type, zone, or_null) : unfit();
  }
  if (type.kind == kString) return view.to_json();
  if (!type.is_nested() || view.is_array() != (type.kind == kArray)) return unfit();
  List items;
  for (const std::string& name : type.names) {
    const auto member = view.find(name);
    items.push_back(member ? read_variant(*member, type.items[items.size()], zone, or_null)
                           : Value());
  }
  for (uint32_t i = 0; type.kind != kStruct && i < view.size(); ++i) {
    if (type.kind == kMap) items.push_back(text(view.key(i)));
    items.push_back(read_variant(view.item(i), type.items.back(), zone, or_null));
  }
  return Value(std::move(items));
}

template <bool kOrNull>
Typed variant_get(Call& call) {
  Typed found = call.sql(kVariant, "variant_get({0}, {1})");
  const Value name = call.size() > 2 ? call.constant(2) : Value();
  const DataType type = name.is_null() ? kVariant : parse_schema(name.bytes());
  if (type.kind == kVariant) return found;
  if (type.contains(kVariant)) refuse("{} for a type with a variant inside", call.name);
  return call.compiler.kernel(
      [](const Row& r) {
        const VariantKeys keys(r.list(0)[0].bytes());
        return read_variant({keys, r.list(0)[1].bytes()}, r.result(), r.zone(), kOrNull);
      },
      type, {found});
}

}  // namespace

Functions json_functions() {
  return {
      {"get_json_object", "string, string", "string",
       [](const Row& r) {
         const auto json = JsonValue::parse(r.text(0));
         return json ? extract_json(*json, r.text(1)) : Value();
       }},
      {"json_tuple", "string, string, string...", "", json_tuple, Role::kGenerator},
      {"from_json", "string, string, map<string,string>?", "", bind_from_json},
      {"to_json", "any, map<string,string>?", "", bind_to_json},
      {"json_array_length", "string", "int",
       [](const Row& r) {
         const auto json = JsonValue::parse(r.text(0));
         return json && json->form == Form::kArray ? count(json->items.size()) : Value();
       }},
      {"json_object_keys", "string", "array<string>",
       [](const Row& r) {
         const auto json = JsonValue::parse(r.text(0));
         return json && json->form == Form::kObject ? texts(json->keys) : Value();
       }},
      {"schema_of_json", "string", "string",
       [](const Row& r) -> Value { return finish_inferred(type_of_text(r.text(0))).to_sql(); }},
      {"files:json_type", "string", "string",
       [](const Row& r) -> Value { return type_of_text(r.text(0)).to_sql(); }},
      {"parse_json", "string", "variant", "parse_json({0})"},
      {"try_parse_json", "string", "variant", "try_parse_json({0})"},
      {"is_variant_null", "variant", "boolean", "is_variant_null({0})"},
      {"to_variant_object", "array|map|struct", "variant", "{0}"},
      {"variant_get", "variant, string, string?", "", variant_get<false>},
      {"try_variant_get", "variant, string, string?", "", variant_get<true>},
  };
}

}  // namespace nunatak::spark
