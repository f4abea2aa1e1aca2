#include <numbers>
#include <random>

#include "sql/spark/functions/families.h"

namespace nunatak::spark {
namespace {

template <Rounding kRounding>
Value rounded(const Row& r) {
  const int digits = r.size() > 1 ? static_cast<int>(r.integer(1)) : 0;
  if (r.type(0).is_floating()) {
    if (!std::isfinite(r.real(0))) return r[0];
    return parse_floating(round_text(floating_text(r.real(0)), digits, kRounding),
                          r.result().kind == kFloat)
        .value();
  }
  const DataType held = r.result().kind == kDecimal ? r.result() : DataType::decimal(kMaxDigits, 0);
  const Int128 number = fitted(round_decimal(r.decimal(0), digits, kRounding, held), r.result());
  return r.result().kind == kDecimal ? Value(number) : Value(in_range(number, r.result()));
}

template <Rounding kRounding>
Typed round_to_digits(Call& call) {
  if (kRounding == Rounding::kFloor || kRounding == Rounding::kCeiling) {
    const DataType& given = call.type(0);
    call.cast(0, given.kind == kFloat    ? DataType::decimal(14, 7)
                 : given.kind == kDouble ? DataType::decimal(30, 15)
                                         : as_decimal(given));
  }
  const Value scale = call.constant(1);
  const DataType& type = call.type(0);
  if (type.kind != kDecimal) return call.kernel(type, rounded<kRounding>);
  const auto digits = static_cast<int>(
      std::clamp<int64_t>(scale.is_null() ? 0 : scale.integer(), -kMaxDigits, kMaxDigits));
  const int whole = type.precision - type.scale + 1;
  const int kept = std::clamp(digits, 0, type.scale);
  return call.kernel(bounded_decimal(std::max(whole, 1 - digits) + kept, kept), rounded<kRounding>);
}

template <Rounding kRounding>
Typed round_to_whole(Call& call) {
  const DataType& type = call.type(0);
  if (type.kind == kDecimal)
    return call.kernel(type.scale == 0 ? type : bounded_decimal(type.precision - type.scale + 1, 0),
                       rounded<kRounding>);
  if (type.kind == kLong) return call[0];
  // Java's conversion saturates.
  return call.kernel(kLong, [](const Row& r) -> Value {
    const double whole =
        kRounding == Rounding::kFloor ? std::floor(r.real(0)) : std::ceil(r.real(0));
    return std::isnan(whole)  ? 0
           : whole >= 0x1p63  ? INT64_MAX
           : whole <= -0x1p63 ? INT64_MIN
                              : static_cast<int64_t>(whole);
  });
}

// DuckDB's own fail outside their domains, where Spark's give NaN.
template <double (*kFunction)(double)>
Value of_double(const Row& r) {
  return kFunction(r.real(0));
}

template <double (*kFunction)(double)>
Value logarithm(const Row& r) {
  return r.real(0) <= 0 ? Value() : kFunction(r.real(0));
}

Value convert_base(const Row& r) {
  std::string_view digits = trim(r.text(0));
  const int64_t from = r.integer(1);
  const int64_t to = std::abs(r.integer(2));
  if (from < 2 || from > 36 || to < 2 || to > 36 || digits.empty()) return {};
  bool is_negative = digits.starts_with('-');
  digits.remove_prefix(is_negative ? 1 : 0);
  uint64_t number = 0;
  if (std::from_chars(digits.data(), digits.data() + digits.size(), number, static_cast<int>(from))
          .ec == std::errc::result_out_of_range)
    fail(kInvalidArgument, "conv of {} overflows 64 bits", excerpt(digits));
  const bool is_large = number > INT64_MAX;
  if (is_negative && r.integer(2) > 0) number = is_large ? UINT64_MAX : -number;
  if (r.integer(2) < 0 && is_large) {
    number = -number;
    is_negative = true;
  }
  std::array<char, 64> out{};
  return (is_negative && r.integer(2) < 0 ? "-" : "") +
         to_upper({out.data(),
                   std::to_chars(out.data(), out.data() + out.size(), number, static_cast<int>(to))
                       .ptr});
}

Value width_bucket(const Row& r) {
  const auto number = [&](size_t i) {
    return r.type(i).is_interval() ? static_cast<double>(r.integer(i)) : r.real(i);
  };
  const auto [value, first, last] = std::array{number(0), number(1), number(2)};
  const int64_t buckets = r.integer(3);
  if (buckets <= 0 || buckets == INT64_MAX || std::isnan(value) || first == last ||
      !std::isfinite(first) || !std::isfinite(last))
    return {};
  if (first < last ? value < first : value > first) return 0;
  if (first < last ? value >= last : value <= last) return buckets + 1;
  return static_cast<int64_t>(static_cast<double>(buckets) * std::abs(value - first) /
                              std::abs(last - first)) +
         1;
}

Value normal(const Row&) {
  thread_local std::mt19937_64 engine{std::random_device()()};
  return std::normal_distribution<double>()(engine);
}

Typed random(Call& call) {
  if (call.size() > 0)
    refuse("{} with a seed, whose values depend on Spark's partitions,", call.name);
  call.compiler.note({.is_random = true});
  return call.name == "randn" ? call.kernel(kDouble, {normal, Kernel::kRandom})
                              : call.sql(kDouble, "random()");
}

}  // namespace

Functions math_functions() {
  using enum Rounding;
  return {
      {"round", "numeric, int=0", "", round_to_digits<kHalfUp>},
      {"bround", "numeric, int=0", "", round_to_digits<kHalfEven>},
      {"floor", "double|decimal|bigint", "", round_to_whole<kFloor>},
      {"floor", "numeric, int", "", round_to_digits<kFloor>},
      {"ceil, ceiling", "double|decimal|bigint", "", round_to_whole<kCeiling>},
      {"ceil, ceiling", "numeric, int", "", round_to_digits<kCeiling>},
      {"rint", "double", "double", of_double<std::rint>},
      {"sign, signum", "double|interval", "double",
       [](const Row& r) -> Value {
         const double x = r.type(0).is_interval() ? static_cast<double>(r.integer(0)) : r.real(0);
         return x > 0 ? 1.0 : x < 0 ? -1.0 : x;
       }},
      {"sqrt", "double", "double", of_double<std::sqrt>},
      {"cbrt", "double", "double", of_double<std::cbrt>},
      {"exp", "double", "double", of_double<std::exp>},
      {"expm1", "double", "double", of_double<std::expm1>},
      {"ln, log", "double", "double", logarithm<std::log>},
      {"log", "double, double", "double",
       [](const Row& r) {
         return r.real(0) <= 0 || r.real(1) <= 0 ? Value()
                                                 : std::log(r.real(1)) / std::log(r.real(0));
       }},
      {"log10", "double", "double", logarithm<std::log10>},
      {"log2", "double", "double",
       [](const Row& r) {
         return r.real(0) <= 0 ? Value() : std::log(r.real(0)) / std::numbers::ln2;
       }},
      {"log1p", "double", "double",
       [](const Row& r) { return r.real(0) <= -1 ? Value() : std::log1p(r.real(0)); }},
      {"pow, power", "double, double", "double",
       [](const Row& r) -> Value {
         return std::isnan(r.real(1)) || (std::abs(r.real(0)) == 1 && std::isinf(r.real(1)))
                    ? NAN
                    : std::pow(r.real(0), r.real(1));
       }},
      {"hypot", "double, double", "double",
       [](const Row& r) -> Value { return std::hypot(r.real(0), r.real(1)); }},
      {"sin", "double", "double", of_double<std::sin>},
      {"cos", "double", "double", of_double<std::cos>},
      {"tan", "double", "double", of_double<std::tan>},
      {"cot", "double", "double", [](const Row& r) -> Value { return 1 / std::tan(r.real(0)); }},
      {"sec", "double", "double", [](const Row& r) -> Value { return 1 / std::cos(r.real(0)); }},
      {"csc", "double", "double", [](const Row& r) -> Value { return 1 / std::sin(r.real(0)); }},
      {"asin", "double", "double", of_double<std::asin>},
      {"acos", "double", "double", of_double<std::acos>},
      {"atan", "double", "double", of_double<std::atan>},
      {"atan2", "double, double", "double",
       [](const Row& r) -> Value { return std::atan2(r.real(0) + 0.0, r.real(1) + 0.0); }},
      {"sinh", "double", "double", of_double<std::sinh>},
      {"cosh", "double", "double", of_double<std::cosh>},
      {"tanh", "double", "double", of_double<std::tanh>},
      {"asinh", "double", "double",
       [](const Row& r) -> Value {
         return std::isinf(r.real(0)) ? r.real(0)
                                      : std::log(r.real(0) + std::sqrt(r.real(0) * r.real(0) + 1));
       }},
      {"acosh", "double", "double",
       [](const Row& r) -> Value {
         return std::log(r.real(0) + std::sqrt(r.real(0) * r.real(0) - 1));
       }},
      {"atanh", "double", "double",
       [](const Row& r) -> Value {
         return 0.5 * (std::log1p(r.real(0)) - std::log1p(-r.real(0)));
       }},
      {"degrees", "double", "double",
       [](const Row& r) -> Value { return r.real(0) * (180 / std::numbers::pi); }},
      {"radians", "double", "double",
       [](const Row& r) -> Value { return r.real(0) * (std::numbers::pi / 180); }},
      {"pi", "", "double", "pi()"},
      {"e", "", "double", "exp(1)"},
      {"factorial", "int", "bigint",
       [](const Row& r) -> Value {
         if (r.integer(0) < 0 || r.integer(0) > 20) return {};
         int64_t product = 1;
         for (int64_t factor = 2; factor <= r.integer(0); ++factor) product *= factor;
         return product;
       }},
      {"conv", "string, int, int", "string", convert_base},
      {"bin", "bigint", "string",
       [](const Row& r) -> Value { return str("{:b}", static_cast<uint64_t>(r.integer(0))); }},
      {"width_bucket", "double|interval, double|interval, double|interval, bigint", "",
       [](Call& c) {
         if (c.type(0).kind != c.type(1).kind || c.type(0).kind != c.type(2).kind) c.fail_types();
         return c.kernel(kLong, width_bucket);
       }},
      {"rand, random, randn", "any?", "", random},
  };
}

}  // namespace nunatak::spark
