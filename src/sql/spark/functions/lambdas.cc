// The functions that take a lambda. Each maps it over a list with DuckDB's own.

#include "sql/spark/functions/families.h"

namespace nunatak::spark {
namespace {

// Lambda `i` on each item of the list, or on each field of each item.
Typed mapped(Call& call, size_t i, const Typed& list, bool by_fields, bool is_test = false) {
  const Typed item{list.type.items[0], call.variable(0)};
  TypedList parameters;
  for (const std::string& name : by_fields ? item.type.names : Names())
    parameters.push_back(call.compiler.field_of(item, name));
  if (!by_fields) parameters.push_back(item);
  const bool has_index =
      (call.name == "transform" || call.name == "filter") && call.lambda_size(i) == 2;
  if (has_index) parameters.push_back({kInt, str("CAST({} - 1 AS INTEGER)", call.variable(1))});
  const Typed body = call.lambda(i, std::move(parameters));
  if (is_test && body.type.kind != kBoolean && body.type.kind != kNull)
    fail(kInvalidArgument, "the lambda of {} must give a BOOLEAN", call.name);
  const std::string head =
      str("{}, lambda {}{}", list.sql, item.sql, has_index ? ", " + call.variable(1) : "");
  if (call.name.ends_with("filter"))
    return {list.type, str("list_filter({}: {})", head, call.compiler.cast(body, kBoolean).sql)};
  return {DataType::array_of(body.type), str("list_transform({}: {})", head, body.sql)};
}

template <bool kDecides>
Value any_is(const Row& r) {
  if (std::ranges::count(r.list(0), Value(kDecides)) > 0) return kDecides;
  return std::ranges::any_of(r.list(0), &Value::is_null) ? Value() : !kDecides;
}

// DuckDB's reduce has one type for its items and its result, so each item is a pair of both.
Typed reduce(Call& call) {
  const DataType item = call.type(0).items[0];
  const DataType total = call.type(1);
  const auto pair_of = [](const std::string& first, const std::string& second) {
    return str("struct_pack(total := {}, item := {})", first, second);
  };
  const std::string no_item = call.compiler.constant(item, {}).sql;
  const Typed step =
      call.lambda(2, {{total, call.variable(0) + ".total"}, {item, call.variable(1) + ".item"}});
  if (step.type != total && (!can_assign(step.type, total) ||
                             !(step.type.kind == kNull ||
                               (step.type.is_nested() && wider_type(step.type, total) == total))))
    fail(kInvalidArgument, "the lambda of {} must give {}, as its start is, and not {}", call.name,
         total.to_sql(), step.type.to_sql());
  const std::string pairs = str("list_transform({}, lambda {}: {})", call[0].sql, call.variable(0),
                                pair_of(call.compiler.constant(total, {}).sql, call.variable(0)));
  const std::string last = str(
      "list_reduce(list_prepend({}, {}), lambda {}, {}: {})", pair_of(call[1].sql, no_item), pairs,
      call.variable(0), call.variable(1), pair_of(call.compiler.cast(step, total).sql, no_item));
  Typed result{total, str("struct_extract({}, 'total')", last)};
  if (call.size() > 3) {
    const Typed finished =
        mapped(call, 3, {DataType::array_of(total), str("[{}]", result.sql)}, false);
    result = {finished.type.items[0], str("list_extract({}, 1)", finished.sql)};
  }
  return {result.type, str("CASE WHEN {} IS NOT NULL THEN {} END", call[0].sql, result.sql)};
}

// Each item's place is the number of those that go before it.
Typed sort_by_comparator(Call& call) {
  const Typed a{call.type(0).items[0], call.variable(0)};
  const Typed b{a.type, call.variable(1)};
  const Typed order = call.lambda(1, {a, b});
  if (order.type.kind != kInt) fail(kInvalidArgument, "the lambda of array_sort must give an INT");
  const Typed table{DataType::array_of(DataType::array_of(kInt)),
                    str("list_transform({0}, lambda {1}: list_transform({0}, lambda {2}: {3}))",
                        call[0].sql, a.sql, b.sql, order.sql)};
  return call.compiler.kernel(
      [](const Row& r) {
        std::vector<std::pair<int64_t, size_t>> places;
        for (const Value& against : r.list(1)) {
          if (r.list(0).size() > 1 && std::ranges::any_of(against.list(), &Value::is_null))
            fail(kInvalidArgument, "the lambda of array_sort gave NULL");
          places.emplace_back(std::ranges::count_if(against.list(),
                                                    [](const Value& sign) {
                                                      return !sign.is_null() && sign.integer() > 0;
                                                    }),
                              places.size());
        }
        std::ranges::sort(places);
        List items;
        for (const auto& [before, i] : places) items.push_back(r.list(0)[i]);
        return Value(std::move(items));
      },
      call.type(0), {call[0], table});
}

Typed entries(Call& call, size_t i) { return call.apply("map_entries", {call[i]}); }

Typed zip_maps(Call& call) {
  const DataType key =
      common_type({call.type(0).items[0], call.type(1).items[0]}, call.name, false);
  for (const size_t i : {0, 1}) call.cast(i, DataType::map_of(key, call.type(i).items[1]));
  const Typed keys = call.apply(
      "array_union", {call.apply("map_keys", {call[0]}), call.apply("map_keys", {call[1]})});
  const Typed one{key, call.variable(0)};
  const Typed body =
      call.lambda(2, {one, call.apply("[]", {call[0], one}), call.apply("[]", {call[1], one})});
  return call.apply("map_from_arrays",
                    {keys,
                     {DataType::array_of(body.type),
                      str("list_transform({}, lambda {}: {})", keys.sql, one.sql, body.sql)}});
}

Typed unnamed(const Typed& value) { return {value.type, value.sql}; }

}  // namespace

Functions lambda_functions() {
  return {
      {"transform", "array, lambda", "", [](Call& c) { return mapped(c, 1, c[0], false); }},
      {"filter", "array, lambda", "", [](Call& c) { return mapped(c, 1, c[0], false, true); }},
      {"exists", "array, lambda", "",
       [](Call& c) {
         return c.compiler.kernel(any_is<true>, kBoolean, {mapped(c, 1, c[0], false, true)});
       }},
      {"forall", "array, lambda", "",
       [](Call& c) {
         return c.compiler.kernel(any_is<false>, kBoolean, {mapped(c, 1, c[0], false, true)});
       }},
      {"aggregate, reduce", "array, any, lambda, lambda?", "", reduce},
      {"array_sort", "array, lambda", "", sort_by_comparator},
      {"zip_with", "array, array, lambda", "",
       [](Call& c) {
         return mapped(c, 2, c.apply("arrays_zip", {unnamed(c[0]), unnamed(c[1])}), true);
       }},
      {"map_filter", "map, lambda", "",
       [](Call& c) {
         return c.apply("map_from_entries", {mapped(c, 1, entries(c, 0), true, true)});
       }},
      {"transform_keys", "map, lambda", "",
       [](Call& c) {
         return c.apply("map_from_arrays",
                        {mapped(c, 1, entries(c, 0), true), c.apply("map_values", {c[0]})});
       }},
      {"transform_values", "map, lambda", "",
       [](Call& c) {
         return c.apply("map_from_arrays",
                        {c.apply("map_keys", {c[0]}), mapped(c, 1, entries(c, 0), true)});
       }},
      {"map_zip_with", "map, map, lambda", "", zip_maps},
  };
}

}  // namespace nunatak::spark
