// Aggregates, and the functions of windows.

#include "kernel/base/lexer.h"
#include "kernel/types/values.h"
#include "sql/spark/functions/families.h"

namespace nunatak::spark {
namespace {

constexpr int kDoubleDigits = 15;

Typed count_rows(Call& call) {
  if (call.size() == 1)
    return call.aggregate(
        kLong, call[0].is_literal && !call[0].constant->is_null() && !call.clauses.is_distinct
                   ? "count(*)"
                   : "count({0})");
  Names tests;
  for (const Typed& value : call.arguments) tests.push_back(value.sql + " IS NOT NULL");
  call.arguments = {{.sql = str("row({})", joined_sql(call.arguments))},
                    {.sql = join(tests, " AND ")}};
  return call.aggregate(kLong, "count({0})", "{1}");
}

Typed sum(Call& call) {
  const DataType type = call.type(0);
  const DataType result = type.kind == kDecimal ? bounded_decimal(type.precision + 10, type.scale)
                          : type.is_integral()  ? kLong
                          : type.is_interval()  ? type
                                                : kDouble;
  if (type.kind == kFloat) call.cast(0, kDouble);
  if (call.name == "sum" || type.is_floating()) return call.aggregate(result, "sum({0})");
  return {result, str("TRY_CAST({} AS {})",
                      call.aggregate(DataType::decimal(kMaxDigits, type.scale), "sum({0})").sql,
                      result.in_duckdb())};
}

// The arguments are a sum and a count.
Value quotient(const Row& r) {
  if (r.result().is_interval()) in_range(r[0].unscaled(), r.result());
  if (r.result().is_interval())
    return in_range(
        fitted(calculate('/', r.decimal(0), r.decimal(1), DataType::decimal(kMaxDigits, 0)),
               r.result()),
        r.result());
  if (r.result().precision > kDoubleDigits)
    return fitted(calculate('/', r.decimal(0), r.decimal(1), r.result()), r.result());
  // Spark averages short decimals as doubles.
  const double average = static_cast<double>(r[0].unscaled()) / static_cast<double>(r.integer(1)) /
                         static_cast<double>(power_of_ten(r.type(0).scale));
  return cast_value(average, kDouble, r.result(), r.zone());
}

Typed average(Call& call) {
  const DataType type = call.type(0);
  if (type.kind == kFloat) call.cast(0, kDouble);
  if (type.kind != kDecimal && !type.is_interval()) return call.aggregate(kDouble, "avg({0})");
  const DataType result = type.kind == kDecimal
                              ? bounded_decimal(type.precision + 4, type.scale + 4)
                          : type.kind == kYearMonth ? DataType::interval(Unit::kYear, Unit::kMonth)
                                                    : kDayTime;
  return call.compiler.kernel(
      {quotient, call.name == "try_avg" ? Kernel::kNullOnError : Kernel::kStrict}, result,
      {call.aggregate(DataType::decimal(kMaxDigits, type.scale), "sum({0})"),
       call.aggregate(kLong, "count({0})")});
}

// min and max, and min_by and max_by, which keep a null that comes with the extreme.
Typed extreme(Call& call) {
  const std::string which = call.name.substr(0, 3);
  const std::string key = call.compiler.comparable(call[call.size() - 1]);
  if (call.size() == 1 && !call.type(0).is_nested())
    return call.aggregate(call.type(0), which + "({0})");
  call.arguments = {call[0], {.sql = key}};
  return call.aggregate(call.type(0), "arg_" + which + "_null({0}, {1})", "{1} IS NOT NULL");
}

bool skips_nulls(Call& call, size_t flag) {
  return call.clauses.ignores_nulls || (call.size() > flag && call.constant(flag) == Value(true));
}

Typed first_or_last(Call& call) {
  const std::string which = call.name.starts_with("last") ? "last" : "first";
  const bool skips = skips_nulls(call, 1);
  if (call.clauses.over && call.filter_sql.empty())
    return call.aggregate(call.type(0),
                          which + (skips ? "_value({0} IGNORE NULLS)" : "_value({0})"));
  if (call.clauses.over) refuse("{} with both FILTER and OVER", call.name);
  return call.aggregate(call.type(0), which + "({0})", skips ? "{0} IS NOT NULL" : "");
}

Typed collect(Call& call) {
  const DataType type = DataType::array_of(call.type(0));
  const bool is_set = call.name == "collect_set" || call.clauses.is_distinct;
  // DuckDB's DISTINCT would give them in any order.
  call.clauses.is_distinct = false;
  const Typed all{
      type, str("coalesce({}, [])", call.aggregate(type, "list({0})", "{0} IS NOT NULL").sql)};
  return is_set ? call.apply("array_distinct", {all}) : all;
}

Typed concatenate(Call& call) {
  const Value separator = call.constant(1);
  call[1] = call.compiler.constant(kString, separator.is_null() ? "" : separator);
  Names keys;
  for (const SortKey& key : call.clauses.within_group)
    keys.push_back(call.compiler.sort_key(call.compiler.bind(key.value, call.scope), key));
  if (keys.empty() && call.clauses.is_distinct) keys.push_back(call[0].sql);
  call.arguments.push_back({.sql = keys.empty() ? "" : " ORDER BY " + join(keys, ", ")});
  return call.aggregate(kString, "string_agg({0}, {1}{2})");
}

Typed offset_value(Call& call) {
  if (call.constant(1).is_null()) call.fail_types();
  if (call.type(2).kind != kString && !can_assign(call.type(2), call.type(0))) call.fail_types();
  call.cast(2, call.type(0));
  return call.aggregate(call.type(0),
                        call.name + (call.clauses.ignores_nulls ? "({0}, {1}, {2} IGNORE NULLS)"
                                                                : "({0}, {1}, {2})"));
}

Typed nth(Call& call) {
  const Value number = call.constant(call.size() - 1);
  if (number.is_null() || number.integer() < 1)
    fail(kInvalidArgument, "{} takes a number above 0", call.name);
  if (call.name == "ntile") return call.aggregate(kInt, "ntile({0})");
  return call.aggregate(call.type(0), call.clauses.ignores_nulls
                                          ? "nth_value({0}, {1} IGNORE NULLS)"
                                          : "nth_value({0}, {1})");
}

Typed grouping(Call& call) {
  const auto& written = call.scope.query->grouping;
  if (!written || written->sets.empty())
    fail(kInvalidArgument, "{} needs ROLLUP, CUBE or GROUPING SETS", call.name);
  const std::string keys = join(call.scope.keys, ", ");
  if (call.name == "grouping") return call.sql(kByte, "grouping({0})");
  if (call.size() > 0 && joined_sql(call.arguments) != keys)
    fail(kInvalidArgument, "grouping_id takes the keys of GROUP BY, in their order");
  return {kLong, str("CAST(grouping({}) AS BIGINT)", keys)};
}

}  // namespace

Functions aggregate_functions() {
  using enum Role;
  return {
      {"count", "any, any...", "", count_rows, kAggregate},
      {"count_if", "boolean", "", [](Call& c) { return c.aggregate(kLong, "count({0})", "{0}"); },
       kAggregate},
      {"sum, try_sum", "numeric|interval", "", sum, kAggregate},
      {"avg, mean, try_avg", "numeric|interval", "", average, kAggregate},
      {"min, max", "any", "", extreme, kAggregate},
      {"min_by, max_by", "any, any", "", extreme, kAggregate},
      {"first, first_value, any_value, last, last_value", "any, boolean?", "", first_or_last,
       kAggregate},
      {"collect_list, array_agg, collect_set", "any", "", collect, kAggregate},
      {"listagg, string_agg", "string, string=NULL", "", concatenate, kAggregate},
      {"bool_and, every", "boolean", "boolean", "bool_and({0})", kAggregate},
      {"bool_or, some, any", "boolean", "boolean", "bool_or({0})", kAggregate},
      {"bit_and", "integral", "0", "bit_and({0})", kAggregate},
      {"bit_or", "integral", "0", "bit_or({0})", kAggregate},
      {"bit_xor", "integral", "0", "bit_xor({0})", kAggregate},
      {"grouping", "any", "", grouping, kAggregate},
      {"grouping_id", "any...", "", grouping, kAggregate},

      {"row_number", "", "int", "row_number()", kWindow},
      {"rank", "any...", "int", "rank()", kWindow},
      {"dense_rank", "any...", "int", "dense_rank()", kWindow},
      {"percent_rank", "any...", "double", "percent_rank()", kWindow},
      {"cume_dist", "", "double", "cume_dist()", kWindow},
      {"ntile", "int=1", "", nth, kWindow},
      {"nth_value", "any, int", "", nth, kWindow},
      {"lag, lead", "any, int=1, any=NULL", "", offset_value, kWindow},
  };
}

}  // namespace nunatak::spark
