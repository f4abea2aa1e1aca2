#include "sql/spark/values/decimals.h"

#include <boost/multiprecision/cpp_int.hpp>

#include "kernel/base/text.h"
#include "kernel/types/values.h"

namespace nunatak::spark {
namespace {

using Big = boost::multiprecision::number<boost::multiprecision::cpp_int_backend<>,
                                          boost::multiprecision::et_off>;

// Past the exponents of doubles, and short of what would take long.
constexpr int kMaxExponent = 2000;

Big big_power(int exponent) { return boost::multiprecision::pow(Big(10), exponent); }

template <typename Integer>
Integer divide(const Integer& dividend, const Integer& divisor, Rounding rounding) {
  const auto size_of = [](const Integer& number) -> Integer {
    return number < 0 ? -number : number;
  };
  Integer quotient = dividend / divisor;
  const Integer rest = size_of(dividend - quotient * divisor);
  if (rest == 0) return quotient;
  const bool is_negative = (dividend < 0) != (divisor < 0);
  const Integer gap = size_of(divisor) - rest;
  bool moves_away = false;
  switch (rounding) {
    case Rounding::kHalfUp: moves_away = rest >= gap; break;
    case Rounding::kHalfEven: moves_away = rest > gap || (rest == gap && quotient % 2 != 0); break;
    case Rounding::kFloor: moves_away = is_negative; break;
    case Rounding::kCeiling: moves_away = !is_negative; break;
    case Rounding::kDown: break;
  }
  return moves_away ? quotient + (is_negative ? -1 : 1) : quotient;
}

Big shifted(const Big& number, int places, Rounding rounding) {
  return places >= 0 ? number * big_power(places) : divide(number, big_power(-places), rounding);
}

template <typename Integer>
std::optional<Int128> fitted(const Integer& number, const DataType& to) {
  const Int128 limit = power_of_ten(to.precision);
  return number > -limit && number < limit ? std::optional(static_cast<Int128>(number))
                                           : std::nullopt;
}

// Empty if 128 bits are too few.
std::optional<Int128> raised(Int128 number, int places) {
  Int128 product = 0;
  if (places > kMaxDigits || __builtin_mul_overflow(number, power_of_ten(places), &product))
    return std::nullopt;
  return product;
}

struct Written {
  std::string digits;  // Without leading zeros.
  int64_t scale = 0;
  bool is_negative = false;

  Big rounded(int places, Rounding rounding) const {
    // Digits far below the place only say that something is there.
    const int64_t kept =
        std::clamp<int64_t>(std::ssize(digits) - scale + places + 2, 0, std::ssize(digits));
    const bool has_more = digits.find_first_not_of('0', kept) != digits.npos;
    const Big number(kept == 0 ? std::string(has_more ? "1" : "0")
                               : digits.substr(0, kept) + (has_more ? "1" : "0"));
    const int64_t own_scale =
        std::min<int64_t>(scale - (std::ssize(digits) - kept) + 1, places + 3);
    if (number == 0) return 0;
    return shifted(is_negative ? -number : number, static_cast<int>(places - own_scale), rounding);
  }
};

std::optional<Written> read(std::string_view text) {
  Written number;
  number.is_negative = text.starts_with('-');
  if (number.is_negative || text.starts_with('+')) text.remove_prefix(1);
  if (const size_t mark = text.find_first_of("eE"); mark != text.npos) {
    const auto exponent = parse_number<int>(text.substr(mark + 1));
    if (!exponent) return std::nullopt;
    number.scale = -int64_t{*exponent};
    text = text.substr(0, mark);
  }
  const size_t point = text.find('.');
  number.digits = text.substr(0, point);
  if (point != text.npos) {
    number.digits += text.substr(point + 1);
    number.scale += static_cast<int64_t>(text.size() - point - 1);
  }
  if (number.digits.empty() || !std::ranges::all_of(number.digits, is_digit)) return std::nullopt;
  number.digits.erase(0, number.digits.find_first_not_of('0'));
  return number;
}

std::string with_point(std::string digits, bool is_negative, int scale) {
  if (std::ssize(digits) <= scale) digits.insert(0, scale + 1 - digits.size(), '0');
  if (scale > 0) digits.insert(digits.size() - scale, ".");
  if (scale < 0 && digits != "0") digits.append(-scale, '0');
  return is_negative ? "-" + digits : digits;
}

}  // namespace

std::optional<Int128> round_decimal(Decimal number, int digits, Rounding rounding,
                                    const DataType& to) {
  digits = std::clamp(digits, -2 * kMaxDigits, number.scale);
  const int dropped = number.scale - digits;
  if (dropped <= kMaxDigits && digits <= to.scale) {
    const Int128 rounded =
        dropped == 0 ? number.unscaled : divide(number.unscaled, power_of_ten(dropped), rounding);
    if (const auto result = raised(rounded, to.scale - digits)) return fitted(*result, to);
  }
  return fitted(shifted(shifted(number.unscaled, -dropped, rounding), to.scale - digits, rounding),
                to);
}

std::optional<Int128> calculate(char op, Decimal a, Decimal b, const DataType& to,
                                Rounding rounding) {
  if (op == '/') {
    const int places = to.scale + b.scale - a.scale;
    if (const auto dividend = places >= 0 ? raised(a.unscaled, places) : std::nullopt)
      return fitted(divide(*dividend, b.unscaled, rounding), to);
    return fitted(divide(a.unscaled * big_power(std::max(places, 0)),
                         b.unscaled * big_power(std::max(-places, 0)), rounding),
                  to);
  }
  if (op == '*') {
    if (Int128 product = 0; !__builtin_mul_overflow(a.unscaled, b.unscaled, &product))
      return round_decimal({product, a.scale + b.scale}, to.scale, rounding, to);
    return fitted(shifted(Big(a.unscaled) * b.unscaled, to.scale - a.scale - b.scale, rounding),
                  to);
  }
  const int scale = std::max(a.scale, b.scale);
  const Big x = a.unscaled * big_power(scale - a.scale);
  const Big y = b.unscaled * big_power(scale - b.scale);
  return fitted(shifted(op == '+'   ? x + y
                        : op == '-' ? x - y
                                    : x % y,
                        to.scale - scale, rounding),
                to);
}

std::optional<Int128> parse_decimal(std::string_view text, const DataType& to) {
  const auto number = read(text);
  if (!number || std::ssize(number->digits) - number->scale > kMaxDigits) return std::nullopt;
  return fitted(number->rounded(to.scale, Rounding::kHalfUp), to);
}

DataType type_of_decimal(std::string_view text) {
  const Written number = read(text).value_or(Written{"", INT32_MAX});
  const int64_t scale = std::max<int64_t>(number.scale, 0);
  const int64_t precision =
      std::max(std::max<int64_t>(1, std::ssize(number.digits)) + scale - number.scale, scale);
  if (precision > kMaxDigits)
    fail(kInvalidArgument, "the number {} has more than {} digits", excerpt(text), kMaxDigits);
  return DataType::decimal(static_cast<int>(precision), static_cast<int>(scale));
}

std::string round_text(std::string_view number, int digits, Rounding rounding) {
  digits = std::clamp(digits, -kMaxExponent, kMaxExponent);
  const Big rounded = read(number).value().rounded(digits, rounding);
  return with_point(abs(rounded).str(), rounded < 0, digits);
}

std::string decimal_text(Decimal number) {
  return with_point(str("{}", number.unscaled < 0 ? -number.unscaled : number.unscaled),
                    number.unscaled < 0, number.scale);
}

std::string scientific_text(Decimal number) {
  const std::string digits =
      decimal_text({number.unscaled < 0 ? -number.unscaled : number.unscaled, 0});
  const int after_first = static_cast<int>(digits.size()) - 1;
  if (after_first - number.scale >= -6) return decimal_text(number);
  return str("{}E{}", with_point(digits, number.unscaled < 0, after_first),
             after_first - number.scale);
}

std::string floating_text(double number, bool is_float) {
  if (std::isnan(number)) return "NaN";
  if (std::isinf(number)) return number > 0 ? "Infinity" : "-Infinity";
  std::array<char, 32> buffer{};
  char* const end = buffer.data() + buffer.size();
  const double size = std::abs(number);
  const std::string_view text(
      buffer.data(),
      is_float ? std::to_chars(buffer.data(), end, static_cast<float>(size),
                               std::chars_format::scientific)
                     .ptr
               : std::to_chars(buffer.data(), end, size, std::chars_format::scientific).ptr);
  const int exponent = parse_number<int>(text.substr(text.find('e') + 1)).value();
  std::string digits(text.substr(0, text.find('e')));
  std::erase(digits, '.');
  const bool is_plain = exponent >= -3 && exponent < 7;
  const int whole = is_plain ? exponent + 1 : 1;
  if (std::ssize(digits) <= whole) digits.resize(whole + 1, '0');
  const std::string plain =
      with_point(digits, std::signbit(number), static_cast<int>(digits.size()) - whole);
  return is_plain ? plain : str("{}E{}", plain, exponent);
}

std::optional<double> parse_floating(std::string_view text, bool is_float) {
  const std::string word = to_lower(text);
  const bool is_negative = text.starts_with('-');
  const std::string size = word.substr(is_negative || text.starts_with('+') ? 1 : 0);
  if (size == "inf" || size == "infinity") return is_negative ? -INFINITY : INFINITY;
  if (word == "nan" || text == "+NaN" || text == "-NaN") return NAN;
  const std::string digits =
      word.substr(0, word.size() - (word.ends_with('d') || word.ends_with('f') ? 1 : 0));
  if (size.empty() || !(is_digit(size[0]) || size[0] == '.') ||
      (size.starts_with("0x") && size.find('p') == size.npos))
    return std::nullopt;
  // Unlike from_chars, these give an infinity or a zero out of range, as Java does.
  static const locale_t kPlain = newlocale(LC_ALL_MASK, "C", nullptr);
  char* end = nullptr;
  const double number =
      is_float ? strtof_l(digits.c_str(), &end, kPlain) : strtod_l(digits.c_str(), &end, kPlain);
  return end == digits.c_str() + digits.size() && !digits.empty() ? std::optional(number)
                                                                  : std::nullopt;
}

}  // namespace nunatak::spark
