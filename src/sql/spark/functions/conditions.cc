// Comparisons, logic and choices.

#include "sql/spark/functions/families.h"

namespace nunatak::spark {
namespace {

// Without the cast that Call::sql adds, which would hide a filter from the scans.
Typed test(std::string sql) { return {kBoolean, "(" + std::move(sql) + ")"}; }

Typed compare(Call& call) {
  call.compiler.unify_compared(call.arguments, "a comparison");
  const bool sees_nulls = call.name == "<=>" || call.name == "equal_null";
  return test(str("{} {} {}", call.compiler.comparable(call[0]),
                  sees_nulls ? "IS NOT DISTINCT FROM" : call.name,
                  call.compiler.comparable(call[1])));
}

Typed is_in(Call& call) {
  for (Typed& value : call.arguments) value.is_literal = false;
  call.compiler.unify_compared(call.arguments, "IN");
  Names values;
  for (const Typed& value : call.arguments) values.push_back(call.compiler.comparable(value));
  return test(str("{} IN ({})", values[0], join({values.begin() + 1, values.end()}, ", ")));
}

// In a filter DuckDB stops at the first operand that decides. As a value it works out them all, so
// there one that may fail is kept from the rows that an earlier one has decided.
Typed connect(Call& call) {
  Typed all = test(joined_sql(call.arguments, " " + call.name + " "));
  const auto may_fail = [](const Typed& operand) {
    return operand.traits.varies && (operand.sql.find(kRowFunction) != std::string::npos ||
                                     operand.sql.find(" / ") != std::string::npos);
  };
  if (call.scope.query == nullptr ||
      std::ranges::none_of(std::span(call.arguments).subspan(1), may_fail) ||
      std::ranges::any_of(call.arguments,
                          [](const Typed& operand) { return operand.traits.is_random; }))
    return all;
  std::string sql = "CASE";
  for (const Typed& operand : std::span(call.arguments).first(call.size() - 1))
    sql += str(" WHEN {0} = {1} THEN {1}", operand.sql, call.name == "or");
  return test(str("{} ELSE {} END", sql, all.sql));
}

void refuse_random(Call& call, size_t i) {
  if (call[i].traits.is_random) refuse("a random value in {}, which tests it twice,", call.name);
}

Typed between(Call& call) {
  const Typed low = call.apply(">=", {call[0], call[1]});
  const Typed high = call.apply("<=", {call[0], call[2]});
  if (!call[0].traits.is_random) return call.apply("and", {low, high});
  call.unify();
  return test(str("{} BETWEEN {} AND {}", call[0].sql, call[1].sql, call[2].sql));
}

// Conditions and values alternate.
Typed choice(Call& call) {
  TypedList values;
  for (size_t i = 0; i < call.size(); ++i) {
    const bool is_value = i % 2 == 1 || i + 1 == call.size();
    if (is_value) values.push_back(call[i]);
    if (!is_value && call.type(i).kind != kBoolean)
      fail(kInvalidArgument, "a condition must be a BOOLEAN, not {}", call.type(i).to_sql());
  }
  call.compiler.unify(values, to_upper(call.name));
  std::string sql = "CASE";
  for (size_t i = 0; i < values.size(); ++i)
    sql += 2 * i + 1 < call.size() ? str(" WHEN {} THEN {}", call[2 * i].sql, values[i].sql)
                                   : " ELSE " + values[i].sql;
  return {values[0].type, sql + " END"};
}

Typed coalesce(Call& call) {
  call.unify();
  return call.sql(call.type(0), "coalesce({*})");
}

Typed null_if(Call& call) {
  refuse_random(call, 0);
  return call.apply("if", {call.apply("=", {call[0], call[1]}),
                           call.compiler.constant(call.type(0), {}), call[0]});
}

Typed extreme(Call& call) {
  call.unify(0, false);
  call.compiler.comparable(call[0]);
  if (!call.type(0).is_nested()) return call.sql(call.type(0), call.name + "({*})");
  return call.apply(call.name == "least" ? "array_min" : "array_max",
                    {call.apply("array", call.arguments)});
}

Typed decode_cases(Call& call) {
  refuse_random(call, 0);
  TypedList cases;
  for (size_t i = 1; i < call.size(); ++i)
    cases.push_back(i % 2 == 1 && i + 1 < call.size() ? call.apply("<=>", {call[0], call[i]})
                                                      : call[i]);
  return call.apply("case", std::move(cases));
}

Value raise(const Row& r) {
  fail(kInvalidArgument, "{}", r[0].is_null() ? "NULL" : printable(r.text(0)));
}

Typed literal_int(Call& call, int number) { return call.compiler.bind(literal(kInt, number), {}); }

}  // namespace

Functions condition_functions() {
  return {
      {"=, <, <=, >, >=, <=>, equal_null", "any, any", "", compare},
      {"in", "any, any, any...", "", is_in},
      {"between", "any, any, any", "", between},
      {"and, or", "boolean, boolean...", "", connect},
      {"not", "boolean", "", [](Call& c) { return test("NOT " + c[0].sql); }},
      {"isnull", "any", "", [](Call& c) { return test(c[0].sql + " IS NULL"); }},
      {"isnotnull", "any", "", [](Call& c) { return test(c[0].sql + " IS NOT NULL"); }},
      {"isnan", "double|float", "boolean", "coalesce(isnan({0}), false)"},
      {"nanvl", "double|float, double|float", "",
       [](Call& c) {
         c.unify();
         return c.kernel(c.type(0), lenient([](const Row& r) {
                           return !r[0].is_null() && std::isnan(r.real(0)) ? r[1] : r[0];
                         }));
       }},
      {"case", "any, any, any...", "", choice},
      {"if", "any, any, any", "",
       [](Call& c) {
         if (c.type(0).kind == kNull) c.cast(0, kBoolean);
         return choice(c);
       }},
      {"coalesce", "any, any...", "", coalesce},
      {"nvl, ifnull", "any, any", "", coalesce},
      {"nvl2", "any, any, any", "",
       [](Call& c) { return c.apply("if", {c.apply("isnotnull", {c[0]}), c[1], c[2]}); }},
      {"nullif", "any, any", "", null_if},
      {"nullifzero", "any", "",
       [](Call& c) { return c.apply("nullif", {c[0], literal_int(c, 0)}); }},
      {"zeroifnull", "any", "",
       [](Call& c) { return c.apply("coalesce", {c[0], literal_int(c, 0)}); }},
      {"greatest, least", "any, any, any...", "", extreme},
      {"decode", "any, any, any, any...", "", decode_cases},
      {"raise_error", "string", "void", lenient(raise)},
      {"assert_true", "boolean, string?", "void", lenient([](const Row& r) {
         if (r[0].is_null() || !r[0].boolean())
           fail(
               kInvalidArgument, "{}",
               r.size() > 1 && !r[1].is_null() ? printable(r.text(1)) : "an assertion is not true");
         return Value();
       })},
      {"typeof", "any", "",
       [](Call& c) { return c.compiler.constant(kString, c.type(0).to_string()); }},
      {"tinyint, smallint, int, bigint, float, double, decimal, string, binary, boolean, date, "
       "timestamp",
       "any", "", [](Call& c) { return c.compiler.cast(c[0], parse_schema(c.name)); }},
  };
}

}  // namespace nunatak::spark
