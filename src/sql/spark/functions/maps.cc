// Maps and structs.

#include "kernel/base/lexer.h"
#include "sql/spark/functions/arrays.h"
#include "sql/spark/functions/families.h"

namespace nunatak::spark {
namespace {

Typed struct_of(Names names, const TypedList& values) {
  Names fields;
  for (const Typed& value : values)
    fields.push_back(str("{} := {}", in_quotes(names[fields.size()], '"'), value.sql));
  const DataType type = DataType::struct_of(std::move(names), types_of(values));
  std::ignore = type.in_duckdb();  // It refuses names that DuckDB cannot hold.
  return {type, str("struct_pack({})", join(fields, ", "))};
}

Typed plain_struct(Call& call) {
  Names names;
  for (size_t i = 0; i < call.size(); ++i) {
    std::string name = call[i].name;
    if (const Expr* written = call.written[i]) {
      if (written->form == Expr::Form::kCast) name.clear();
      if (written->form == Expr::Form::kField) name = written->names[0];
      if (function_of(*written) == "[]" && written->arguments[1].value.is<std::string>())
        name = written->arguments[1].value.bytes();
    }
    names.push_back(name.empty() ? str("col{}", i + 1) : name);
  }
  return struct_of(std::move(names), call.arguments);
}

Typed named_struct(Call& call) {
  Names names;
  TypedList values;
  for (size_t i = 0; i < call.size(); i += 2) {
    const Value name =
        call.type(i).kind == kString && i + 1 < call.size() ? call.constant(i) : Value();
    if (name.is_null())
      fail(kInvalidArgument, "named_struct takes a name in quotes before each value");
    names.push_back(name.bytes());
    values.push_back(call[i + 1]);
  }
  return struct_of(std::move(names), values);
}

Value map_of_arrays(const Row& r) {
  if (r.list(0).size() != r.list(1).size())
    fail(kInvalidArgument, "a map needs as many keys as values");
  List entries;
  for (size_t i = 0; i < r.list(0).size(); ++i)
    entries.insert(entries.end(), {r.list(0)[i], r.list(1)[i]});
  return checked_map(std::move(entries));
}

Typed map(Call& call) {
  if (call.size() % 2 != 0) fail(kInvalidArgument, "map takes a value after each key");
  TypedList sides[2];
  for (size_t i = 0; i < call.size(); ++i) sides[i % 2].push_back(call[i]);
  return call.apply("map_from_arrays",
                    {call.apply("array", sides[0]), call.apply("array", sides[1])});
}

const Value* find_value(const Row& r) {
  const std::string key = order_key(r[1]);
  for (size_t i = 0; i < r.list(0).size(); i += 2) {
    if (order_key(r.list(0)[i]) == key) return &r.list(0)[i + 1];
  }
  return nullptr;
}

Typed value_at_key(Call& call) {
  const DataType key = call.type(0).items[0];
  if (call.name != "[]") {
    const DataType both = common_type({key, call.type(1)}, call.name, false);
    call.cast(0, DataType::map_of(both, call.type(0).items[1]));
  } else if (call.type(1).kind != kString && !can_assign(call.type(1), key)) {
    call.fail_types();
  }
  call.cast(1, call.type(0).items[0]);
  if (call.name == "map_contains_key")
    return call.kernel(kBoolean, [](const Row& r) -> Value { return find_value(r) != nullptr; });
  return call.kernel(call.type(0).items[1], [](const Row& r) {
    const Value* found = find_value(r);
    return found != nullptr ? *found : Value();
  });
}

// Each item of the argument is a list of keys and values.
Value map_of_lists(const Row& r) {
  const Value entries = flatten(r);
  return entries.is_null() ? Value() : checked_map(entries.list());
}

}  // namespace

Functions map_functions() {
  return {
      {"struct, row", "any...", "", plain_struct},
      {"named_struct", "any...", "", named_struct},
      {"[]", "struct, string", "",
       [](Call& c) {
         return c.compiler.field_of(c[0], c.constant(1).is_null() ? "" : c.constant(1).bytes());
       }},
      {"map", "any...", "", map},
      {"map_from_arrays", "array, array", "",
       [](Call& c) {
         return c.kernel(DataType::map_of(c.type(0).items[0], c.type(1).items[0]), map_of_arrays);
       }},
      {"map_from_entries", "array", "",
       [](Call& c) {
         const DataType& entry = c.type(0).items[0];
         if (entry.names.size() != 2) c.fail_types();
         return c.kernel(DataType::map_of(entry.items[0], entry.items[1]), map_of_lists);
       }},
      {"map_concat", "map, map...", "",
       [](Call& c) {
         const Typed all = c.apply("array", c.arguments);
         return c.compiler.kernel(map_of_lists, all.type.items[0], {all});
       }},
      {"[], element_at, try_element_at, map_contains_key", "map, any", "", value_at_key},
      {"size, cardinality", "map", "int", "cardinality({0})"},
      {"map_keys", "map", "",
       [](Call& c) { return c.sql(DataType::array_of(c.type(0).items[0]), "map_keys({0})"); }},
      {"map_values", "map", "",
       [](Call& c) { return c.sql(DataType::array_of(c.type(0).items[1]), "map_values({0})"); }},
      {"map_entries", "map", "",
       [](Call& c) {
         return c.sql(DataType::array_of(DataType::struct_of({"key", "value"}, c.type(0).items)),
                      "map_entries({0})");
       }},
  };
}

}  // namespace nunatak::spark
