// Arrays, and the generators that make rows of them.

#include "sql/spark/functions/arrays.h"

#include <random>

#include "sql/spark/functions/families.h"

namespace nunatak::spark {
namespace {

const DataType& item_type(Call& call, size_t i = 0) { return call.type(i).items[0]; }

Typed array(Call& call) {
  call.unify();
  return call.sql(DataType::array_of(call.size() == 0 ? kNull : call.type(0)), "list_value({*})");
}

// Null past either end, unless the function is one that fails there.
template <int kFirst, bool kFails>
Value item_at(const Row& r) {
  const int64_t size = std::ssize(r.list(0));
  const int64_t index = r.integer(1);
  if (kFirst == 1 && index == 0)
    fail(kInvalidArgument, "element_at counts from 1, so there is no item 0");
  const int64_t place = kFirst == 1 && index < 0 ? size + index : index - kFirst;
  if (place >= 0 && place < size) return r.list(0)[place];
  if (kFails)
    fail(kInvalidArgument, "an array of {} has no item {}; {} would give NULL",
         counted(size, "item"), index, kFirst == 0 ? "get" : "try_element_at");
  return {};
}

template <int kFirst, bool kFails>
Typed bind_item(Call& call) {
  return call.kernel(item_type(call), item_at<kFirst, kFails>);
}

// Gives the first argument's items and the last argument one type.
const DataType& unify_with_item(Call& call) {
  const size_t last = call.size() - 1;
  const DataType item = common_type({item_type(call), call.type(last)}, call.name, false);
  call.cast(0, DataType::array_of(item));
  call.cast(last, item);
  return call.type(0);
}

void require_order(Call& call) { call.compiler.comparable({item_type(call)}); }

int64_t place_of(const List& items, const Value& sought) {
  const auto found = std::ranges::find(items, order_key(sought), order_key);
  return found == items.end() ? 0 : found - items.begin() + 1;
}

// The distinct items that `keeps`, in order.
Value distinct(const List& items, const std::function<bool(const std::string&)>& keeps = nullptr) {
  std::set<std::string> seen;
  List kept;
  for (const Value& item : items) {
    const std::string key = order_key(item);
    if ((!keeps || keeps(key)) && seen.insert(key).second) kept.push_back(item);
  }
  return Value(std::move(kept));
}

std::set<std::string> keys_of(const List& items) {
  std::set<std::string> keys;
  for (const Value& item : items) keys.insert(order_key(item));
  return keys;
}

template <bool kIsInBoth>
Value intersect_or_except(const Row& r) {
  const std::set<std::string> other = keys_of(r.list(1));
  return distinct(r.list(0),
                  [&](const std::string& key) { return other.contains(key) == kIsInBoth; });
}

Value overlap(const Row& r) {
  const std::set<std::string> other = keys_of(r.list(1));
  if (std::ranges::any_of(r.list(0), [&](const Value& item) {
        return !item.is_null() && other.contains(order_key(item));
      }))
    return true;
  const auto has_null = [&](size_t i) { return std::ranges::any_of(r.list(i), &Value::is_null); };
  return !r.list(0).empty() && !r.list(1).empty() && (has_null(0) || has_null(1)) ? Value() : false;
}

template <Value (*kBody)(const Row&)>
Typed on_two_arrays(Call& call) {
  call.unify(0, false);
  require_order(call);
  return call.kernel(call.name == "arrays_overlap" ? kBoolean : call.type(0), kBody);
}

template <Value (*kBody)(const Row&)>
Typed on_ordered_items(Call& call) {
  require_order(call);
  return call.kernel(call.name.starts_with("array_m") ? item_type(call) : call.type(0), kBody);
}

List sorted(List items) {
  std::ranges::stable_sort(items, {}, order_key);
  return items;
}

List without_nulls(List items) {
  std::erase_if(items, std::mem_fn(&Value::is_null));
  return items;
}

template <bool kLeast>
Value extreme_item(const Row& r) {
  const List items = without_nulls(r.list(0));
  return items.empty() ? Value()
                       : *(kLeast ? std::ranges::min_element(items, {}, order_key)
                                  : std::ranges::max_element(items, {}, order_key));
}

Value sort_with_nulls_first(const Row& r) {
  List items = sorted(r.list(0));
  if (!r[1].boolean()) std::ranges::reverse(items);
  return Value(std::move(items));
}

Value sort_with_nulls_last(const Row& r) {
  List items = sorted(without_nulls(r.list(0)));
  items.resize(r.list(0).size());
  return Value(std::move(items));
}

Value slice(const Row& r) {
  const int64_t size = std::ssize(r.list(0));
  if (r.integer(1) == 0 || r.integer(2) < 0)
    fail(kInvalidArgument, "slice counts from 1, and takes no length below 0");
  const int64_t first = r.integer(1) > 0 ? r.integer(1) - 1 : size + r.integer(1);
  if (first < 0 || first >= size) return Value(List());
  return Value(
      List(r.list(0).begin() + first, r.list(0).begin() + std::min(size, first + r.integer(2))));
}

Value insert(const Row& r) {
  if (r[0].is_null() || r[1].is_null()) return {};
  if (r.integer(1) == 0)
    fail(kInvalidArgument, "array_insert counts from 1, so there is no place 0");
  List items = r.list(0);
  const auto before = static_cast<ptrdiff_t>(checked_size(std::abs(r.integer(1)) - 1));
  items.insert(r.integer(1) > 0 ? items.end() : items.begin(),
               std::max<ptrdiff_t>(0, before - std::ssize(items)), Value());
  items.insert(r.integer(1) > 0 ? items.begin() + before : items.end() - before, r[2]);
  return Value(std::move(items));
}

Value join_items(const Row& r) {
  std::vector<std::string> parts;
  for (const Value& item : r.list(0)) {
    if (!item.is_null() || r.size() > 2) parts.push_back(item.is_null() ? r.text(2) : item.bytes());
  }
  return join(parts, r.text(1));
}

Typed zip(Call& call) {
  DataType row(kStruct);
  for (const Typed& array : call.arguments) {
    row.names.push_back(array.name.empty() ? std::to_string(row.names.size()) : array.name);
    row.items.push_back(array.type.items[0]);
  }
  return call.kernel(DataType::array_of(row), [](const Row& r) {
    std::vector<List> rows;
    for (size_t i = 0; i < r.size(); ++i) {
      rows.resize(std::max(rows.size(), r.list(i).size()), List(r.size()));
      for (size_t place = 0; const Value& item : r.list(i)) rows[place++][i] = item;
    }
    return Value(List(rows.begin(), rows.end()));
  });
}

Value sequence(const Row& r) {
  const Kind kind = r.type(0).kind;
  const bool is_date = kind == kDate;
  const bool by_months = r.size() > 2 && r.type(2).kind == kYearMonth;
  const int64_t usual = r.type(0).is_integral() ? 1 : kDayMicros;
  const int64_t step = r.size() > 2 ? r.integer(2) : r.integer(0) <= r.integer(1) ? usual : -usual;
  if (r.integer(0) != r.integer(1) && (step == 0 || (step > 0) != (r.integer(0) < r.integer(1))))
    fail(kInvalidArgument, "the step of a sequence must lead to its end");
  if (is_date && !by_months && step % kDayMicros != 0)
    refuse("a sequence of dates by parts of a day");
  if (kind == kTimestamp && r.zone().name() != "UTC")
    refuse("a sequence of timestamps outside UTC");
  const int64_t day = is_date ? 1 : kDayMicros;
  const int64_t stride = is_date && !by_months ? step / kDayMicros : step;
  if (!by_months && step != 0) checked_size((Int128{r.integer(1)} - r.integer(0)) / stride);
  List items;
  for (int64_t i = 0; i == 0 || step != 0; ++i) {
    const Int128 item = by_months
                            ? Int128{add_months(floor_div(r.integer(0), day), i * step)} * day +
                                  floor_mod(r.integer(0), day)
                            : r.integer(0) + Int128{i} * stride;
    if (step > 0 ? item > r.integer(1) : item < r.integer(1)) break;
    items.emplace_back(static_cast<int64_t>(item));
  }
  return Value(std::move(items));
}

Typed bind_sequence(Call& call) {
  const bool is_stepped_by_time = call.size() > 2 && call.type(2).is_interval();
  call.compiler.unify(std::span(call.arguments).first(is_stepped_by_time ? 2 : call.size()),
                      call.name, false);
  if (call.type(0).is_datetime() ? call.size() > 2 && !is_stepped_by_time
                                 : is_stepped_by_time || !call.type(0).is_integral())
    call.fail_types();
  return call.kernel(DataType::array_of(call.type(0)), sequence);
}

Typed explode(Call& call) {
  const bool is_map = call.type(0).kind == kMap;
  DataType row =
      DataType::struct_of(is_map ? Names{"key", "value"} : Names{"col"}, call.type(0).items);
  std::string fields = is_map ? "key := item.key, value := item.value" : "col := item";
  if (call.name.starts_with("pos")) {
    row.names.insert(row.names.begin(), "pos");
    row.items.emplace(row.items.begin(), kInt);
    fields.insert(0, "pos := CAST(place - 1 AS INTEGER), ");
  }
  return call.sql(DataType::array_of(row),
                  str("list_transform({}, lambda item, place: struct_pack({}))",
                      is_map ? "map_entries({0})" : "{0}", fields));
}

Typed stack(Call& call) {
  const Value given = call.constant(0);
  if (given.is_null() || given.integer() < 1)
    fail(kInvalidArgument, "stack makes at least one row");
  const size_t rows = checked_size(given.integer());
  const size_t width = (call.size() - 2) / rows + 1;
  TypedList all;
  for (size_t row = 0; row < rows; ++row) {
    TypedList fields;
    for (size_t i = 0; i < width; ++i) {
      const size_t place = 1 + row * width + i;
      fields.insert(fields.end(),
                    {call.compiler.constant(kString, str("col{}", i)),
                     place < call.size() ? call[place] : call.compiler.constant(kNull, {})});
    }
    all.push_back(call.apply("named_struct", std::move(fields)));
  }
  Typed made = call.apply("array", std::move(all));
  for (size_t i = 1; i < call.size(); ++i) {
    if (call.type(i).kind != kNull && call.type(i) != made.type.items[0].items[(i - 1) % width])
      call.fail_types();
  }
  return made;
}

}  // namespace

Value flatten(const Row& r) {
  List all;
  for (const Value& inner : r.list(0)) {
    if (inner.is_null()) return {};
    all.insert(all.end(), inner.list().begin(), inner.list().end());
  }
  return Value(std::move(all));
}

Functions array_functions() {
  return {
      {"array", "any...", "", array},
      {"[]", "array, integral", "", bind_item<0, true>},
      {"get", "array, int", "", bind_item<0, false>},
      {"element_at", "array, int", "", bind_item<1, true>},
      {"try_element_at", "array, int", "", bind_item<1, false>},
      {"size, cardinality, array_size", "array", "int", "len({0})"},
      {"array_contains", "array, any", "",
       [](Call& c) {
         if (c.type(1).kind == kNull) c.fail_types();
         unify_with_item(c);
         require_order(c);
         return c.kernel(kBoolean, [](const Row& r) {
           return place_of(r.list(0), r[1]) > 0 ? Value(true)
                  : place_of(r.list(0), {}) > 0 ? Value()
                                                : false;
         });
       }},
      {"array_position", "array, any", "",
       [](Call& c) {
         if (c.type(1).kind == kNull) c.fail_types();
         unify_with_item(c);
         require_order(c);
         return c.kernel(kLong, [](const Row& r) -> Value { return place_of(r.list(0), r[1]); });
       }},
      {"array_remove", "array, any", "",
       [](Call& c) {
         unify_with_item(c);
         require_order(c);
         return c.kernel(c.type(0), [](const Row& r) {
           List items = r.list(0);
           std::erase_if(items, [key = order_key(r[1])](const Value& item) {
             return order_key(item) == key;
           });
           return Value(std::move(items));
         });
       }},
      {"array_insert", "array, integral, any", "",
       [](Call& c) {
         if (c.type(1).kind == kLong) c.fail_types();
         return c.kernel(unify_with_item(c), lenient(insert));
       }},
      {"array_append, array_prepend", "array, any", "",
       [](Call& c) {
         return c.apply("array_insert",
                        {c[0], c.compiler.constant(kInt, c.name == "array_append" ? -1 : 1), c[1]});
       }},
      {"array_compact", "array", "0", [](const Row& r) { return Value(without_nulls(r.list(0))); }},
      {"array_distinct", "array", "",
       on_ordered_items<[](const Row& r) { return distinct(r.list(0)); }>},
      {"array_union", "array, array", "", on_two_arrays<[](const Row& r) {
         List both = r.list(0);
         both.insert(both.end(), r.list(1).begin(), r.list(1).end());
         return distinct(both);
       }>},
      {"array_intersect", "array, array", "", on_two_arrays<intersect_or_except<true>>},
      {"array_except", "array, array", "", on_two_arrays<intersect_or_except<false>>},
      {"arrays_overlap", "array, array", "", on_two_arrays<overlap>},
      {"array_min", "array", "", on_ordered_items<extreme_item<true>>},
      {"array_max", "array", "", on_ordered_items<extreme_item<false>>},
      {"sort_array", "array, boolean=true", "", on_ordered_items<sort_with_nulls_first>},
      {"array_sort", "array", "", on_ordered_items<sort_with_nulls_last>},
      {"reverse", "array", "0",
       [](const Row& r) { return Value(List(r.list(0).rbegin(), r.list(0).rend())); }},
      {"shuffle", "array", "0",
       Kernel(
           [](const Row& r) {
             thread_local std::mt19937_64 engine{std::random_device()()};
             List items = r.list(0);
             std::ranges::shuffle(items, engine);
             return Value(std::move(items));
           },
           Kernel::kRandom)},
      {"slice", "array, int, int", "0", slice},
      {"flatten", "array", "",
       [](Call& c) {
         if (item_type(c).kind != kArray) c.fail_types();
         return c.kernel(item_type(c), flatten);
       }},
      {"array_join", "array<string>, string, string?", "string", join_items},
      {"array_repeat", "any, integral", "",
       [](Call& c) {
         if (c.type(1).kind == kLong) c.fail_types();

         return c.kernel(DataType::array_of(c.type(0)), lenient([](const Row& r) {
                           return r[1].is_null() ? Value()
                                                 : Value(List(checked_size(r.integer(1)), r[0]));
                         }));
       }},
      {"arrays_zip", "array, array...", "", zip},
      {"sequence", "any, any, any?", "", bind_sequence},
      {"explode, explode_outer, posexplode, posexplode_outer", "array|map", "", explode,
       Role::kGenerator},
      {"inline, inline_outer", "array", "",
       [](Call& c) {
         if (item_type(c).kind != kStruct) c.fail_types();
         return c[0];
       },
       Role::kGenerator},
      {"stack", "int, any, any...", "", stack, Role::kGenerator},
  };
}

}  // namespace nunatak::spark
