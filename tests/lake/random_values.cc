#include "lake/random_values.h"

#include "kernel/types/value_text.h"
#include "kernel/types/values.h"

namespace nunatak::test {
namespace {

using enum TypeId;
using Truth = std::optional<bool>;

Value cell_at(const Row& row, const std::vector<size_t>& places) {
  const Value* cell = &row[places[0]];
  for (size_t i = 1; i < places.size() && !cell->is_null(); ++i) cell = &cell->list()[places[i]];
  return *cell;
}

}  // namespace

Records RandomFilter::passing(const Records& rows) const {
  Records kept = rows;
  std::erase_if(kept, [&](const Row& row) { return truth(row) != true; });
  return kept;
}

Int128 RandomValues::count_in(const Type& type) {
  auto [least, greatest] = range_of(type);
  if (type.id == kDate || (is_timestamp(type) && !is_nanoseconds(type))) {
    least = Int128{days_from_civil({1, 1, 1})} * ticks_per_day(type);
    greatest = Int128{days_from_civil({10'000, 1, 1})} * ticks_per_day(type) - 1;
  }
  const Int128 wide = Int128{generator_() >> 1} << 64 | generator_();
  const Int128 count =
      std::clamp(pick<Int128>({least, greatest, below(7) - 3, below(2000) - 1000, wide % greatest,
                               -(wide % greatest), (below(200) - 100) * 3'600'000'000}),
                 least, greatest);
  const bool before_1970 = is_timestamp(type) && count < 0 && count > -ticks_per_second(type);
  return before_1970 ? count - ticks_per_second(type) : count;
}

Value RandomValues::value(const Type& type) {
  using namespace std::string_literals;
  std::string bytes;
  Value::List items;
  switch (type.id) {
    case kUnknown: return {};
    case kBoolean: return one_in(2);
    case kFloat:
    case kDouble:
      if (one_in(8)) return pick<double>({NAN, INFINITY, -INFINITY, 0.0, -0.0, 0x1p-149, 0x1p127});
      return static_cast<double>(below(4000) - 2000) / 8;
    case kDecimal: return count_in(type);
    case kString:
      for (int64_t parts = below(4); parts > 0; --parts) {
        bytes += pick<std::string>({"a", "b", "z", " ", "é", "\uFFFD", "\U0010FFFF", "\0"s,
                                    "longer than any bound in a manifest"});
      }
      return bytes;
    case kUuid:
    case kFixed:
    case kBinary:
      for (int64_t size = type.id == kBinary ? below(20) : type.length; size > 0; --size) {
        bytes += pick<char>({'\0', '\x7F', '\x80', '\xFF'});
      }
      return bytes;
    case kStruct: return Value(row(type.fields));
    case kList:
      for (int64_t size = below(4); size > 0; --size) items.push_back(value(type.fields[0]));
      return Value(std::move(items));
    case kMap:
      for (int64_t tries = below(4); tries > 0; --tries) {
        const Value key = value(type.fields[0]);
        if (std::ranges::count(items, key) == 0)
          items.insert(items.end(), {key, value(type.fields[1])});
      }
      return Value(std::move(items));
    default: return static_cast<int64_t>(count_in(type));
  }
}

Value RandomValues::value(const Field& field) {
  return !field.required && one_in(6) ? Value() : value(field.type);
}

Row RandomValues::row(const Fields& fields) {
  Row values;
  for (const Field& field : fields) values.push_back(value(field));
  return values;
}

Records RandomValues::rows(const Fields& fields, int64_t count) {
  Records made;
  while (count-- > 0) made.push_back(row(fields));
  return made;
}

RandomFilter RandomValues::condition(const Fields& fields, const Records& rows) {
  std::vector<FieldPath> paths;
  walk(fields, [&](const FieldPath& path) {
    if (is_scalar(path.back()->type) && !is_repeated(path)) paths.push_back(path);
  });
  const FieldPath path = pick(paths);
  std::vector<size_t> places;
  for (const Fields* level = &fields; const Field* step : path) {
    places.push_back(step - level->data());
    level = &step->type.fields;
  }
  const Type& type = path.back()->type;
  const auto some_value = [&] {
    const Value seen = rows.empty() ? Value() : cell_at(rows[below(std::ssize(rows))], places);
    return seen.is_null() || one_in(4) ? value(type) : seen;
  };
  const Value a = some_value();
  const Value b = some_value();
  const Literal literal(type, a);
  const std::string name = dotted_name(path);
  const Column column = col(name);
  const auto test = [&](Expression expression, std::string_view op,
                        const std::function<bool(const Value&)>& holds) {
    return RandomFilter{std::move(expression), str("{} {} {}", name, op, format_value(type, a)),
                        [=](const Row& row) {
                          const Value cell = cell_at(row, places);
                          return cell.is_null() ? Truth() : holds(cell);
                        }};
  };
  switch (below(type.id == kString ? 9 : 8)) {
    case 0:
      return {column.is_null(), name + " IS NULL",
              [=](const Row& row) { return cell_at(row, places).is_null(); }};
    case 1: return test(column < literal, "<", [=](const Value& x) { return compare(x, a) < 0; });
    case 2:
      return test(column <= literal, "<=", [=](const Value& x) { return compare(x, a) <= 0; });
    case 3: return test(column > literal, ">", [=](const Value& x) { return compare(x, a) > 0; });
    case 4:
      return test(column >= literal, ">=", [=](const Value& x) { return compare(x, a) >= 0; });
    case 5:
      return test(column.in({literal, Literal(type, b)}), "IN " + format_value(type, b) + ",",
                  [=](const Value& x) { return compare(x, a) == 0 || compare(x, b) == 0; });
    case 8:
      return test(column.starts_with(a.bytes()), "STARTS WITH",
                  [=](const Value& x) { return x.bytes().starts_with(a.bytes()); });
    default:
      return test(column == literal, "=", [=](const Value& x) { return compare(x, a) == 0; });
  }
}

RandomFilter RandomValues::filter(const Fields& fields, const Records& rows, int depth) {
  if (depth == 0 || one_in(2)) return condition(fields, rows);
  const RandomFilter left = filter(fields, rows, depth - 1);
  if (one_in(3)) {
    return {!left.expression, "NOT (" + left.text + ")", [=](const Row& row) {
              const Truth inner = left.truth(row);
              return inner ? Truth(!*inner) : inner;
            }};
  }
  const RandomFilter right = filter(fields, rows, depth - 1);
  const bool is_or = one_in(2);
  return {is_or ? left.expression || right.expression : left.expression && right.expression,
          str("({}) {} ({})", left.text, is_or ? "OR" : "AND", right.text), [=](const Row& row) {
            const Truth a = left.truth(row);
            const Truth b = right.truth(row);
            if (a == is_or || b == is_or) return Truth(is_or);
            return a && b ? Truth(!is_or) : Truth();
          }};
}

}  // namespace nunatak::test
