#include "kernel/types/fit.h"

#include <array>
#include <charconv>
#include <cmath>
#include <limits>

#include "kernel/base/error.h"
#include "kernel/base/text.h"
#include "kernel/types/value_text.h"
#include "kernel/types/values.h"

namespace nunatak {
namespace {

using enum TypeId;
using enum Fit;

int whole_digits(const Type& type) {
  return type.id == kInt ? 10 : type.id == kLong ? 19 : type.precision - type.scale;
}

Fit fit_of_numbers(const Type& from, const Type& to) {
  if (is_floating(from)) return from.id == kFloat && to.id == kDouble ? kAlways : kByValue;
  if (to.id == kDecimal)
    return from.scale <= to.scale && whole_digits(from) <= whole_digits(to) ? kAlways : kByValue;
  if (from.id == kInt && to.id == kLong) return kAlways;
  if (!is_floating(to))
    return from.scale == 0 && whole_digits(from) < whole_digits(to) ? kAlways : kByValue;
  // A fraction may round.
  return from.scale > 0 || whole_digits(from) <= (to.id == kFloat ? 7 : 15) ? kAlways : kByValue;
}

// Without sign, point, exponent, or zeros at either end.
std::string significant_digits(std::string_view number) {
  std::string digits;
  for (const char c : number) {
    if (c == 'e' || c == 'E') break;
    if (is_digit(c) && (c != '0' || !digits.empty())) digits += c;
  }
  digits.erase(digits.find_last_not_of('0') + 1);
  return digits;
}

template <typename Real>
bool prints_back(std::string_view number) {
  const auto value = parse_number<Real>(number);
  if (!value) return false;
  const std::string digits = significant_digits(number);
  if (digits.size() <= std::numeric_limits<Real>::digits10) return true;
  std::array<char, 128> out;
  const auto matches = [&](auto... precision) {
    const auto [end, error] = std::to_chars(out.data(), out.data() + out.size(), *value,
                                            std::chars_format::scientific, precision...);
    return error == std::errc() && significant_digits({out.data(), end}) == digits;
  };
  return matches() || matches(static_cast<int>(digits.size()) - 1);
}

bool has_leading_zero(std::string_view number) {
  if (number.starts_with('-') || number.starts_with('+')) number.remove_prefix(1);
  return number.size() > 1 && number[0] == '0' && is_digit(number[1]);
}

Loss loss_of_count(const Rounded& count, const Type& to, Loss if_inexact) {
  if (!count.exact) return if_inexact;
  const auto [least, greatest] = range_of(to);
  return count.floor < least || count.floor > greatest ? Loss::kRange : Loss::kNone;
}

Loss loss_of_number(std::string_view text, const Type& to) {
  const auto count = parse_scaled(text, to.scale);
  if (!count) return Loss::kNone;
  if (has_leading_zero(text)) return Loss::kLeadingZero;
  if (!is_floating(to)) return loss_of_count(*count, to, Loss::kDigits);
  const auto real = parse_real(to, text);
  if (!real) return Loss::kRange;
  // Fractions are expected to round. Whole numbers are often identifiers, and must not.
  const bool is_whole = text.find_first_of(".eE") == text.npos;
  return is_whole && !keeps_digits(to, text) ? Loss::kDigits : Loss::kNone;
}

[[noreturn]] void refuse(std::string_view text, const Type& to, Loss loss) {
  fail(kInvalidArgument, "{}", describe_misfit(text, to, loss));
}

// Unset where only its text can tell.
std::optional<Value> fit_number_quickly(const Type& from, const Value& value, const Type& to) {
  if (is_floating(from) && is_floating(to)) {
    const double real = to.id == kFloat ? static_cast<float>(value.real()) : value.real();
    const bool is_in_range =
        std::isinf(real) == std::isinf(value.real()) && (real == 0) == (value.real() == 0);
    return is_in_range ? std::optional(real) : std::nullopt;
  }
  if (is_floating(to)) return std::nullopt;
  const bool is_whole_real = is_floating(from) && std::abs(value.real()) < 1e19 &&
                             std::trunc(value.real()) == value.real();
  if (!is_integer(from) && !is_whole_real) return std::nullopt;
  Int128 count = is_whole_real ? static_cast<Int128>(value.real()) : value.integer();
  if (__builtin_mul_overflow(count, power_of_ten(to.scale), &count) ||
      loss_of_count({count}, to, Loss::kNone) != Loss::kNone)
    return std::nullopt;
  return to.id == kDecimal ? Value(count) : Value(static_cast<int64_t>(count));
}

}  // namespace

Fit fit_of(const Type& from, const Type& to) {
  if (from == to || from.id == kUnknown) return kAlways;
  if (!is_scalar_or_unknown(from) || !is_scalar(to)) return kNever;
  if (to.id == kString) return from.id == kFixed || from.id == kBinary ? kByValue : kAlways;
  if (from.id == kString) return to.id == kBinary ? kAlways : kByValue;
  if (is_number(from) && is_number(to)) return fit_of_numbers(from, to);
  if (is_integer(from) && to.id == kBoolean) return kByValue;
  if (is_bytes(from) && is_bytes(to)) return to.id == kBinary ? kAlways : kByValue;
  if (!is_date_or_timestamp(from) || !is_date_or_timestamp(to) || (is_zoned(from) && !is_zoned(to)))
    return kNever;
  return is_timestamp(from) && is_timestamp(to) && is_nanoseconds(from) == is_nanoseconds(to)
             ? kAlways
             : kByValue;
}

void require_fit(const Type& from, const Type& to) {
  if (fit_of(from, to) != kNever) return;
  fail(kInvalidArgument, "a value of type {} does not fit the type {}{}", from.to_string(),
       to.to_string(),
       is_zoned(from) && is_date_or_timestamp(to) ? ", which has no place for its time zone" : "");
}

Loss loss_in(const Moment& moment, const Type& to) {
  // Dropping an offset would shift the time, and applying it would change the clock's.
  if (moment.has_offset && !is_zoned(to)) return Loss::kZone;
  return loss_of_count(to_ticks(moment, to), to,
                       to.id == kDate ? Loss::kTimeOfDay : Loss::kNanoseconds);
}

Loss loss_in(std::string_view text, const Type& to) {
  text = trim(text);
  if (is_number(to)) return loss_of_number(text, to);
  if (to.id == kBoolean) {
    const auto number = parse_number<double>(text);
    return number && text != "0" && text != "1" ? Loss::kRange : Loss::kNone;
  }
  if (to.id != kTime && !is_date_or_timestamp(to)) return Loss::kNone;
  const auto moment = to.id == kTime ? parse_time(text) : parse_timestamp(text);
  return moment ? loss_in(*moment, to) : Loss::kNone;
}

Loss loss_in_comparison(std::string_view text, const Type& column) {
  const Loss loss = loss_in(text, column);
  // A time without a zone is compared as UTC, so only another offset leaves a doubt.
  if (loss == Loss::kZone)
    return parse_timestamp(trim(text))->offset_seconds != 0 ? loss : Loss::kNone;
  return loss == Loss::kLeadingZero ? loss : Loss::kNone;
}

std::string describe_misfit(std::string_view text, const Type& to, Loss loss) {
  constexpr std::array kEndings{"",
                                ", which would drop its leading zero",
                                " without rounding",
                                ", which has no place for its time zone",
                                ", which would drop its time of day",
                                ", which would drop its nanoseconds",
                                ": it is out of range"};
  return str("{} does not fit the type {}{}", excerpt(text), to.to_string(),
             kEndings.at(static_cast<size_t>(loss)));
}

Value fit_text(std::string_view text, const Type& to) {
  if (to.id != kString) text = trim(text);
  auto value = parse_value(to, text);
  // Parsing refuses every other loss.
  const bool may_lose = !value || (is_number(to) && (is_floating(to) || has_leading_zero(text)));
  const Loss loss = may_lose ? loss_in(text, to) : Loss::kNone;
  if (!value || loss != Loss::kNone) refuse(text, to, loss);
  return std::move(*value);
}

Value fit_value(const Type& from, const Value& value, const Type& to) {
  if (value.is_null() || from == to) return value;
  require_fit(from, to);
  const bool is_raw = from.id == kFixed || from.id == kBinary;
  if (to.id == kString && is_raw) return fit_text(value.bytes(), to);
  if (is_bytes(to) && (from.id != kString || to.id != kUuid)) {
    if (to.id == kBinary || std::ssize(value.bytes()) == to.length) return value;
    fail(kInvalidArgument, "a value of {} does not fit the type {}",
         counted(std::ssize(value.bytes()), "byte"), to.to_string());
  }
  if (is_number(from) && is_number(to)) {
    if (auto fitted = fit_number_quickly(from, value, to)) return std::move(*fitted);
  }
  return fit_text(format_value(from, value), to);
}

bool keeps_digits(const Type& type, std::string_view number) {
  return type.id == kFloat ? prints_back<float>(number) : prints_back<double>(number);
}

}  // namespace nunatak
