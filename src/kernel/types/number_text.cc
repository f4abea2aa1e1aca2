#include "kernel/types/number_text.h"

#include <charconv>
#include <cmath>

#include "kernel/base/bytes.h"
#include "kernel/types/calendar.h"
#include "kernel/types/values.h"

namespace nunatak {
namespace {

char* write_text(char* out, std::string_view text) { return out + text.copy(out, text.size()); }

constexpr uint64_t kEightDigits = 100'000'000;

// A digit in each byte, the first in the lowest. Each step halves all the parts at once.
uint64_t eight_digits(uint64_t value) {
  const uint64_t fours = value / 10'000 | value % 10'000 << 32;
  const uint64_t hundreds = fours * 10'486 >> 20 & 0x7F'0000'007F;
  const uint64_t pairs = hundreds | (fours - 100 * hundreds) << 16;
  const uint64_t tens = pairs * 103 >> 10 & 0x000F'000F'000F'000F;
  return tens | (pairs - 10 * tens) << 8;
}

char* write_last(char* out, uint64_t digits, int count) {
  const uint64_t text = (digits | 0x3030'3030'3030'3030) >> 8 * (8 - count);
  std::memcpy(out, &text, sizeof text);
  return out + count;
}

// Exactly `width` digits, from 1 on.
template <typename Unsigned>
char* write_padded(char* out, Unsigned value, int width) {
  if (width <= 8) return write_last(out, eight_digits(static_cast<uint64_t>(value)), width);
  out = write_padded<Unsigned>(out, value / kEightDigits, width - 8);
  return write_last(out, eight_digits(static_cast<uint64_t>(value % kEightDigits)), 8);
}

template <typename Unsigned>
char* write_unsigned(char* out, Unsigned value) {
  if (value >= kEightDigits)
    return write_padded<Unsigned>(write_unsigned<Unsigned>(out, value / kEightDigits),
                                  value % kEightDigits, 8);
  const uint64_t digits = eight_digits(static_cast<uint64_t>(value));
  return write_last(out, digits, 8 - std::countr_zero(digits | uint64_t{1} << 56) / 8);
}

template <typename Unsigned>
char* write_scaled(char* out, Unsigned magnitude, int scale) {
  if (scale == 0) return write_unsigned(out, magnitude);
  const auto unit = static_cast<Unsigned>(power_of_ten(scale));
  return write_padded(write_text(write_unsigned(out, magnitude / unit), "."), magnitude % unit,
                      scale);
}

template <typename Real>
char* write_shortest(char* out, Real value) {
  if (std::isnan(value)) return write_text(out, "NaN");
  if (std::isinf(value)) return write_text(out, value < 0 ? "-Infinity" : "Infinity");
  const double size = std::abs(value);
  const bool is_fixed = size == 0 || (size >= 1e-4 && size < 1e16);
  const auto style = is_fixed ? std::chars_format::fixed : std::chars_format::scientific;
  out = std::to_chars(out, out + kMaxNumberText, value, style).ptr;
  return is_fixed && value == std::trunc(value) ? write_text(out, ".0") : out;
}

}  // namespace

// Most doubles in tables were short decimals. No two decimals of up to 15 digits have the same
// double, so one that gives this double back is its shortest text, and is quicker to find.
char* write_real(char* out, double value) {
  constexpr uint64_t kUnit = 1'000'000;
  constexpr double kRounder = 0x1p52;
  const double size = std::abs(value);
  if (!(size >= 1e-4 && size < 1e9)) return write_shortest(out, value);
  const double rounded = size * kUnit + kRounder - kRounder;
  if (rounded / kUnit != size) return write_shortest(out, value);
  const auto millionths = static_cast<uint64_t>(static_cast<int64_t>(rounded));
  *out = '-';
  out = write_text(write_unsigned(out + (value < 0), millionths / kUnit), ".");
  const uint64_t fraction = eight_digits(millionths % kUnit);
  return write_last(out, fraction, 6) - std::countl_zero(fraction | 1 << 16) / 8;
}

char* write_integer(char* out, int64_t value) {
  *out = '-';
  return write_unsigned<uint64_t>(out + (value < 0),
                                  value < 0 ? 0 - static_cast<uint64_t>(value) : value);
}

char* write_real(char* out, float value) { return write_shortest(out, value); }

char* write_decimal(char* out, Int128 unscaled, int scale) {
  if (unscaled < 0) *out++ = '-';
  const auto magnitude = unscaled < 0 ? -static_cast<__uint128_t>(unscaled) : unscaled;
  // Dividing 128 bits is slow, and most decimals need only 64.
  return magnitude <= UINT64_MAX && scale <= 19
             ? write_scaled(out, static_cast<uint64_t>(magnitude), scale)
             : write_scaled(out, magnitude, scale);
}

char* write_temporal(char* out, const Type& type, int64_t ticks) {
  if (type.id == TypeId::kDate) return write_date(out, ticks);
  const int64_t day = ticks_per_day(type);
  if (type.id != TypeId::kTime) out = write_text(write_date(out, floor_div(ticks, day)), "T");
  out = write_time(out, floor_mod(ticks, day), ticks_per_second(type));
  return is_zoned(type) ? write_text(out, "+00:00") : out;
}

char* write_date(char* out, int64_t days) {
  const CivilDate date = civil_from_days(days);
  if (date.year < 0 || date.year > 9999) *out++ = date.year < 0 ? '-' : '+';
  const uint64_t year = std::abs(date.year);
  out = year > 9999 ? write_unsigned(out, year) : write_padded(out, year, 4);
  out = write_padded<unsigned>(write_text(out, "-"), date.month, 2);
  return write_padded<unsigned>(write_text(out, "-"), date.day, 2);
}

char* write_time(char* out, int64_t ticks_in_day, int64_t ticks_per_second) {
  const auto seconds = static_cast<unsigned>(ticks_in_day / ticks_per_second);
  out = write_padded(out, seconds / 3600, 2);
  out = write_padded(write_text(out, ":"), seconds / 60 % 60, 2);
  out = write_padded(write_text(out, ":"), seconds % 60, 2);
  const auto fraction = static_cast<unsigned>(ticks_in_day % ticks_per_second);
  if (fraction == 0) return out;
  return write_padded(write_text(out, "."), fraction, ticks_per_second == 1'000'000 ? 6 : 9);
}

}  // namespace nunatak
