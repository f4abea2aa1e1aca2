// The operators, on numbers, times and intervals.

#include "sql/spark/functions/families.h"

namespace nunatak::spark {
namespace {

[[noreturn]] void fail_division() {
  fail(kInvalidArgument, "division by zero; try_divide would give NULL");
}

// Both have the result's type, unless they are decimals.
template <char kOp>
Value on_numbers(const Row& r) {
  const bool divides = kOp == '/' || kOp == '%';
  if (r.result().is_floating()) {
    const double a = r.real(0);
    const double b = r.real(1);
    if (divides && b == 0) fail_division();
    const double value = kOp == '+'   ? a + b
                         : kOp == '-' ? a - b
                         : kOp == '*' ? a * b
                         : kOp == '/' ? a / b
                                      : std::fmod(a, b);
    return r.result().kind == kFloat ? double{static_cast<float>(value)} : value;
  }
  if (divides && r.decimal(1).unscaled == 0) fail_division();
  if (r.result().kind == kDecimal)
    return fitted(calculate(kOp, r.decimal(0), r.decimal(1), r.result()), r.result());
  const Int128 a = r.integer(0);
  const Int128 b = r.integer(1);
  return in_range(kOp == '+' ? a + b : kOp == '-' ? a - b : kOp == '*' ? a * b : a % b, r.result());
}

Value positive_remainder(const Row& r) {
  if (r.result().is_floating()) {
    const double rest = on_numbers<'%'>(r).real();
    const double sum =
        r.result().kind == kFloat ? static_cast<float>(rest + r.real(1)) : rest + r.real(1);
    return rest < 0 ? std::fmod(sum, r.real(1)) : rest;
  }
  if (r.decimal(1).unscaled == 0) fail_division();
  const DataType wide = DataType::decimal(kMaxDigits, r.result().scale);
  Decimal rest{fitted(calculate('%', r.decimal(0), r.decimal(1), wide), wide), wide.scale};
  if (rest.unscaled < 0) {
    rest.unscaled = fitted(calculate('+', rest, r.decimal(1), wide), wide);
    // Java's sum of two of the type wraps.
    if (r.result().kind == kInt) rest.unscaled = static_cast<int32_t>(rest.unscaled);
    if (r.result().kind == kLong) rest.unscaled = static_cast<int64_t>(rest.unscaled);
    rest.unscaled = fitted(calculate('%', rest, r.decimal(1), wide), wide);
  }
  return r.result().kind == kDecimal ? Value(fitted(rescale(rest, r.result()), r.result()))
                                     : Value(static_cast<int64_t>(rest.unscaled));
}

Value whole_quotient(const Row& r) {
  if (r.decimal(1).unscaled == 0) fail_division();
  const auto quotient =
      calculate('/', r.decimal(0), r.decimal(1), DataType::decimal(kMaxDigits, 0), Rounding::kDown);
  return r.type(0).kind == kDecimal ? static_cast<int64_t>(fitted(quotient, kLong))
                                    : in_range(fitted(quotient, kLong), kLong);
}

template <char kOp>
Value scale_interval(const Row& r) {
  if (r.type(1).is_floating()) {
    if (kOp == '/' && r.real(1) == 0) fail_division();
    const auto amount = static_cast<double>(r.integer(0));
    const double scaled = std::round(kOp == '*' ? amount * r.real(1) : amount / r.real(1));
    return in_range(std::abs(scaled) < 1e19 ? static_cast<Int128>(scaled) : Int128{1} << 64,
                    r.result());
  }
  if (kOp == '/' && r.decimal(1).unscaled == 0) fail_division();
  return in_range(
      fitted(calculate(kOp, r.decimal(0), r.decimal(1), DataType::decimal(kMaxDigits, 0)),
             r.result()),
      r.result());
}

// Months and whole days move the clock on the wall, and the rest moves the instant.
Value add_interval(const Row& r) {
  const int64_t amount = r.integer(1);
  const bool is_months = r.type(1).kind == kYearMonth;
  if (r.type(0).kind == kDate)
    return in_range(
        is_months ? add_months(r.integer(0), amount) : r.integer(0) + amount / kDayMicros, kDate);
  const Zone utc;
  const Zone& zone = r.type(0).kind == kTimestamp ? r.zone() : utc;
  const int64_t local = zone.to_local(r.integer(0));
  const int64_t days =
      is_months ? add_months(day_of(local), amount) : day_of(local) + amount / kDayMicros;
  const int64_t moved = zone.to_instant(exact_sum(exact_product(days, kDayMicros), time_of(local)),
                                        local - r.integer(0));
  return exact_sum(moved, is_months ? 0 : amount % kDayMicros);
}

Value time_between(const Row& r) {
  const auto local = [&](size_t i) {
    return r.type(i).kind == kTimestamp ? r.zone().to_local(r.integer(i)) : r.integer(i);
  };
  return in_range((Int128{local(0)} - local(1)) * (r.type(0).kind == kDate ? kDayMicros : 1),
                  kLong);
}

class Arithmetic {
 public:
  Arithmetic(Call& call, char op)
      : call_(call),
        op_(op),
        flags_(call.name.starts_with("try_") ? Kernel::kNullOnError : Kernel::kStrict) {}

  Typed bind() {
    const auto has = [&](auto test) {
      return std::invoke(test, call_.type(0)) || std::invoke(test, call_.type(1));
    };
    if (!has(&DataType::is_datetime) && !has(&DataType::is_interval)) return on_plain_numbers();
    if (op_ == '%') call_.fail_types();
    return op_ == '+' || op_ == '-' ? on_times() : scaled_interval();
  }

 private:
  Typed kernel(const DataType& result, Value (*body)(const Row&)) const {
    return call_.kernel(result, {body, flags_});
  }

  Typed in_kernel(const DataType& result) const {
    if (call_.name == "pmod") return kernel(result, positive_remainder);
    return kernel(result, op_ == '+'   ? on_numbers<'+'>
                          : op_ == '-' ? on_numbers<'-'>
                          : op_ == '*' ? on_numbers<'*'>
                          : op_ == '/' ? on_numbers<'/'>
                                       : on_numbers<'%'>);
  }

  Typed on_plain_numbers() {
    call_.compiler.unify_compared(call_.arguments, std::string(1, op_));
    const DataType a = call_.type(0);
    const DataType b = call_.type(1);
    if (a.kind == kNull || (op_ == '/' && a.is_numeric() && a.kind != kDecimal)) {
      for (const size_t i : {0, 1}) call_.cast(i, kDouble);
    } else if (!a.is_numeric()) {
      call_.fail_types();
    }
    const std::string native = str("({{0}} {} {{1}})", op_);
    const bool may_be_native = flags_ == Kernel::kStrict && op_ != '%';
    if (a.kind != kDecimal) {
      const bool is_safe_remainder = op_ == '%' && a.is_integral() && call_.name != "pmod" &&
                                     call_[1].constant && !call_[1].constant->is_null() &&
                                     call_[1].constant->integer() > 0;
      return may_be_native || is_safe_remainder ? call_.sql(call_.type(0), native)
                                                : in_kernel(call_.type(0));
    }
    const DataType result = decimal_result(op_, a, b);
    constexpr int kLongDigits = 18;
    constexpr int kMaxNativeScale = 24;
    const bool is_exact = op_ == '*'
                              ? result.scale == a.scale + b.scale && result.scale <= kMaxNativeScale
                              : op_ != '/' && result.scale == std::max(a.scale, b.scale);
    if (!may_be_native || !is_exact ||
        (op_ != '*' && result.precision == kMaxDigits && a.scale != b.scale))
      return in_kernel(result);
    // DuckDB would keep the result in 64 bits, and fail past them.
    if (result.precision > kLongDigits && a.precision <= kLongDigits)
      call_.cast(0, DataType::decimal(kLongDigits + 1, a.scale));
    return call_.sql(result, native);
  }

  Typed scaled_interval() {
    if (op_ == '*' && !call_.type(0).is_interval()) std::swap(call_[0], call_[1]);
    if (call_.type(1).kind == kString || call_.type(1).kind == kNull) call_.cast(1, kDouble);
    if (!call_.type(0).is_interval() || !call_.type(1).is_numeric()) call_.fail_types();
    const DataType result =
        call_.type(0).kind == kYearMonth ? DataType::interval(Unit::kYear, Unit::kMonth) : kDayTime;
    return kernel(result, op_ == '*' ? scale_interval<'*'> : scale_interval<'/'>);
  }

  Typed on_times() {
    const auto is_moment = [&](size_t i) {
      return call_.type(i).is_datetime() || call_.type(i).kind == kString;
    };
    if (op_ == '+' && !call_.type(0).is_datetime() && is_moment(1)) std::swap(call_[0], call_[1]);
    if (!is_moment(0) && !is_moment(1)) {
      call_.unify();
      return in_kernel(call_.type(0));
    }
    if (call_.type(1).kind == kNull && op_ == '+')
      call_.cast(1, call_.type(0).kind == kDate ? kInt : kDayTime);
    const DataType a = call_.type(0);
    const DataType b = call_.type(1);
    if (b.is_interval() && is_moment(0)) return move_by_interval(a, b);
    if (a.kind == kDate && b.is_integral())
      return call_.apply(op_ == '+' ? "date_add" : "date_sub", call_.arguments);
    if (op_ == '+') call_.fail_types();
    if (a.kind != b.kind && std::min(a.kind, b.kind) == kTimestampNtz &&
        std::max(a.kind, b.kind) == kTimestamp) {
      for (const size_t i : {0, 1}) call_.cast(i, kTimestampNtz);
    }
    call_.unify();
    return kernel(
        call_.type(0).kind == kDate ? DataType::interval(Unit::kDay, Unit::kDay) : kDayTime,
        time_between);
  }

  Typed move_by_interval(const DataType& moment, const DataType& interval) {
    if (moment.kind == kString && interval.kind == kYearMonth) call_.fail_types();
    if (moment.kind == kString || (moment.kind == kDate && interval.last > Unit::kDay))
      call_.cast(0, kTimestamp);
    if (op_ == '-') call_[1] = call_.apply("negative", {call_[1]});
    const Typed moved = kernel(call_.type(0), add_interval);
    return moment.kind == kString ? call_.compiler.cast(moved, kString) : moved;
  }

  Call& call_;
  char op_;
  int flags_;
};

template <char kOp>
Typed arithmetic(Call& call) {
  return Arithmetic(call, kOp).bind();
}

Typed whole_division(Call& call) {
  call.compiler.unify_compared(call.arguments, "/");
  if (call.type(0).kind == kNull) return call.compiler.constant(kLong, {});
  if (call.type(0).is_floating() || !(call.type(0).is_numeric() || call.type(0).is_interval()))
    call.fail_types();
  return call.kernel(kLong, whole_quotient);
}

Typed bitwise(Call& call) {
  call.unify();
  if (call.type(0).kind == kNull) return call.compiler.constant(kInt, {});
  if (!call.type(0).is_integral()) call.fail_types();
  return call.sql(call.type(0), call.name == "^" ? "xor({0}, {1})" : "({0} " + call.name + " {1})");
}

// Java takes the distance modulo the width.
template <char kWay>
Value shift(const Row& r) {
  const auto shifted = [&]<typename Signed>(Signed number) -> int64_t {
    const auto bits = static_cast<std::make_unsigned_t<Signed>>(number);
    const int64_t distance = r.integer(1) & (8 * sizeof number - 1);
    return kWay == '>' ? number >> distance
                       : static_cast<Signed>(kWay == '<' ? bits << distance : bits >> distance);
  };
  return r.type(0).kind == kInt ? shifted(static_cast<int32_t>(r.integer(0)))
                                : shifted(r.integer(0));
}

}  // namespace

Functions arithmetic_functions() {
  return {
      {"+, try_add", "any, any", "", arithmetic<'+'>},
      {"-, try_subtract", "any, any", "", arithmetic<'-'>},
      {"*, try_multiply", "any, any", "", arithmetic<'*'>},
      {"/, try_divide", "any, any", "", arithmetic<'/'>},
      {"%, mod, try_mod, pmod", "any, any", "", arithmetic<'%'>},
      {"div", "any, any", "", whole_division},
      {"unary -, negative", "numeric|interval", "0", "-({0})"},
      {"unary +, positive", "numeric|interval", "0", "{0}"},
      {"abs", "numeric|interval", "0", "abs({0})"},
      {"&, |, ^", "any, any", "", bitwise},
      {"~", "integral", "0", "~({0})"},
      {"<<, shiftleft", "int|bigint, int", "0", shift<'<'>},
      {">>, shiftright", "int|bigint, int", "0", shift<'>'>},
      {">>>, shiftrightunsigned", "int|bigint, int", "0", shift<'u'>},
      {"bit_count", "integral|boolean", "",
       [](Call& c) { return c.sql(kInt, "bit_count(CAST({0} AS BIGINT))"); }},
      {"bit_get, getbit", "integral, int", "tinyint",
       [](const Row& r) -> Value {
         const int bits = 8 << (static_cast<int>(r.type(0).kind) - static_cast<int>(kByte));
         if (r.integer(1) < 0 || r.integer(1) >= bits)
           fail(kInvalidArgument, "a {} has no bit {}", r.type(0).to_sql(), r.integer(1));
         return r.integer(0) >> r.integer(1) & 1;
       }},
  };
}

}  // namespace nunatak::spark
