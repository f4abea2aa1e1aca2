// The aggregates of statistics.

#include "sql/spark/functions/families.h"

namespace nunatak::spark {
namespace {

// The values that are not null, in order.
Typed sorted_values(Call& call) {
  const DataType type = DataType::array_of(call.type(0));
  return {type, str("list_sort({})", call.aggregate(type, "list({0})", "{0} IS NOT NULL").sql)};
}

enum class Between { kInterpolated, kNextValue, kRank };

// The arguments are sorted values, and a fraction or an array of them.
template <Between kWay>
Value percentiles(const Row& r) {
  const List& values = r.list(0);
  const auto size = static_cast<double>(values.size());
  const auto at = [&](const Value& fraction) -> Value {
    if (fraction.is_null() || !(fraction.real() >= 0 && fraction.real() <= 1))
      fail(kInvalidArgument, "a percentile lies between 0 and 1");
    if (kWay != Between::kInterpolated)
      return values[static_cast<size_t>(std::max(1.0, std::ceil(fraction.real() * size))) - 1];
    const double place = fraction.real() * (size - 1);
    const double low = values[static_cast<size_t>(place)].real();
    const double high = values[static_cast<size_t>(std::ceil(place))].real();
    return low == high ? low
                       : (std::ceil(place) - place) * low + (place - std::floor(place)) * high;
  };
  if (r.type(1).kind != kArray) return at(r[1]);
  List all;
  std::ranges::transform(r.list(1), std::back_inserter(all), at);
  return Value(std::move(all));
}

template <Between kWay>
Typed percentile(Call& call) {
  if (call.constant(1).is_null()) fail(kInvalidArgument, "a percentile cannot be NULL");
  const DataType result =
      call.type(1).kind == kArray ? DataType::array_of(call.type(0)) : call.type(0);
  return call.compiler.kernel(percentiles<kWay>, result, {sorted_values(call), call[1]});
}

// Makes the key of WITHIN GROUP the first argument, and says whether it descends.
bool take_sort_key(Call& call) {
  if (call.clauses.within_group.size() != 1)
    fail(kInvalidArgument, "{} needs WITHIN GROUP (ORDER BY one value)", call.name);
  const SortKey& key = call.clauses.within_group[0];
  call.arguments.insert(call.arguments.begin(), call.compiler.bind(key.value, call.scope));
  return key.is_descending;
}

template <Between kWay>
Typed percentile_within_group(Call& call) {
  const bool is_descending = take_sort_key(call);
  if (!call.type(0).is_numeric()) refuse("{} of {}", call.name, call.type(0).to_sql());
  call.cast(0, kDouble);
  const Typed values = sorted_values(call);
  return call.compiler.kernel(percentiles<kWay>, kDouble,
                              {is_descending ? call.apply("reverse", {values}) : values, call[1]});
}

// Of equally common values Spark gives any, unless it is told which.
Typed mode(Call& call) {
  const bool is_descending = call.size() == 0 && take_sort_key(call);
  if (call.type(0).is_nested()) refuse("mode of {}", call.type(0).to_sql());
  const Typed values = sorted_values(call);
  return call.compiler.kernel(
      [](const Row& r) {
        std::span<const Value> best;
        for (std::span<const Value> rest = r.list(0); !rest.empty();) {
          const size_t run =
              std::ranges::find_if(rest, [&](const Value& other) { return other != rest[0]; }) -
              rest.begin();
          if (run > best.size()) best = rest.first(run);
          rest = rest.subspan(run);
        }
        return best[0];
      },
      call.type(0), {is_descending ? call.apply("reverse", {values}) : values});
}

// Of the population, unlike DuckDB's.
template <int kPower>
Typed moment(Call& call) {
  return call.compiler.kernel(
      [](const Row& r) {
        double size = 0;
        double mean = 0;
        for (const Value& value : r.list(0)) mean += (value.real() - mean) / ++size;
        double squares = 0;
        double powers = 0;
        for (const Value& value : r.list(0)) {
          squares += std::pow(value.real() - mean, 2);
          powers += std::pow(value.real() - mean, kPower);
        }
        return squares == 0  ? Value()
               : kPower == 3 ? std::sqrt(size) * powers / std::pow(squares, 1.5)
                             : size * powers / (squares * squares) - 3;
      },
      kDouble, {sorted_values(call)});
}

// DuckDB fails for a value that is not finite, where Spark gives NaN.
Typed spread(Call& call) {
  const std::string name = call.name == "std" ? "stddev" : call.name;
  return {kDouble, str("CASE WHEN {} AND {} > {} THEN CAST('NaN' AS DOUBLE) ELSE {} END",
                       call.aggregate(kBoolean, "bool_or(NOT isfinite({0}))").sql,
                       call.aggregate(kLong, "count({0})").sql, name.ends_with("pop") ? 0 : 1,
                       call.aggregate(kDouble, name + "({0})", "isfinite({0})").sql)};
}

// DuckDB gives NaN where there is no spread.
Typed without_nan(Call& call) {
  const Typed value = call.aggregate(kDouble, call.name + "({0}, {1})");
  return {kDouble, str("nullif({}, CAST('NaN' AS DOUBLE))", value.sql)};
}

}  // namespace

Functions statistic_functions() {
  using enum Between;
  constexpr Role kRole = Role::kAggregate;
  constexpr std::string_view kPair = "double, double";
  return {
      {"stddev, stddev_samp, std, stddev_pop, variance, var_samp, var_pop", "double", "", spread,
       kRole},
      {"skewness", "double", "", moment<3>, kRole},
      {"kurtosis", "double", "", moment<4>, kRole},
      {"covar_pop", kPair, "double", "covar_pop({0}, {1})", kRole},
      {"covar_samp", kPair, "double", "covar_samp({0}, {1})", kRole},
      {"corr, regr_slope, regr_intercept, regr_r2", kPair, "", without_nan, kRole},
      {"regr_count", kPair, "bigint", "regr_count({0}, {1})", kRole},
      {"regr_avgx, regr_avgy", "numeric, numeric", "",
       [](Call& c) {
         const size_t own = c.name == "regr_avgx" ? 1 : 0;
         c.filter_sql +=
             str("{}{} IS NOT NULL", c.filter_sql.empty() ? "" : " AND ", c[1 - own].sql);
         c.arguments = {c[own]};
         return std::get<Function::Bind>(functions_named("avg")[0]->body)(c);
       },
       kRole},
      {"regr_sxx", kPair, "double", "regr_sxx({0}, {1})", kRole},
      {"regr_sxy", kPair, "double", "regr_sxy({0}, {1})", kRole},
      {"regr_syy", kPair, "double", "regr_syy({0}, {1})", kRole},
      {"median", "double", "",
       [](Call& c) {
         c.add(kDouble, 0.5);
         return percentile<kInterpolated>(c);
       },
       kRole},
      {"percentile", "double, double|array<double>, int=1", "",
       [](Call& c) {
         if (c[2].constant != Value(1)) refuse("percentile with frequencies");
         return percentile<kInterpolated>(c);
       },
       kRole},
      {"percentile_cont", "double", "", percentile_within_group<kInterpolated>, kRole},
      {"percentile_disc", "double", "", percentile_within_group<kNextValue>, kRole},
      // These two give the exact answer, which Spark's estimates.
      {"percentile_approx, approx_percentile",
       "numeric|date|timestamp|timestamp_ntz|interval, double|array<double>, integral=10000", "",
       percentile<kRank>, kRole},
      {"approx_count_distinct", "any, double?", "",
       [](Call& c) {
         c.clauses.is_distinct = true;
         return c.aggregate(kLong, "count({0})");
       },
       kRole},
      {"mode", "any?, boolean?", "", mode, kRole},
  };
}

}  // namespace nunatak::spark
