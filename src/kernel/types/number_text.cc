#include "kernel/types/number_text.h"

#include <charconv>
#include <cmath>

#include "kernel/base/bytes.h"
#include "kernel/types/calendar.h"
#include "kernel/types/values.h"

namespace nunatak {
namespace {

char* write_text(char* out, std::string_view text) { return out + text.copy(out, text.size()); }

// Exactly `width` digits.
template <typename Unsigned>
char* write_padded(char* out, Unsigned value, int width) {
  for (int place = width; place-- > 0; value /= 10) out[place] = static_cast<char>('0' + value % 10);
  return out + width;
}

// Dividing 128 bits is slow, so most decimals come as 64.
template <typename Unsigned>
char* write_scaled(char* out, Unsigned magnitude, int scale) {
  constexpr size_t kLongest = 48;
  std::array<char, 2 * kLongest> text;
  char* const end = text.data() + kLongest;
  char* first = end;
  for (int place = 0; place < scale; ++place, magnitude /= 10)
    *--first = static_cast<char>('0' + magnitude % 10);
  if (scale > 0) *--first = '.';
  do {
    *--first = static_cast<char>('0' + magnitude % 10);
  } while ((magnitude /= 10) != 0);
  std::memcpy(out, first, kLongest);
  return out + (end - first);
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
  constexpr int kScale = 6;
  constexpr double kUnit = 1e6;
  const double size = std::abs(value);
  if (!(size >= 1e-4 && size < 1e9)) return write_shortest(out, value);
  const auto millionths = std::llrint(size * kUnit);
  if (static_cast<double>(millionths) / kUnit != size) return write_shortest(out, value);
  out = write_decimal(out, value < 0 ? -millionths : millionths, kScale);
  while (out[-1] == '0' && out[-2] != '.') --out;
  return out;
}

char* write_real(char* out, float value) { return write_shortest(out, value); }

char* write_decimal(char* out, Int128 unscaled, int scale) {
  if (unscaled < 0) *out++ = '-';
  const auto magnitude = unscaled < 0 ? -static_cast<__uint128_t>(unscaled) : unscaled;
  return magnitude <= UINT64_MAX ? write_scaled(out, static_cast<uint64_t>(magnitude), scale)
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
  out = year > 9999 ? write_scaled(out, year, 0) : write_padded(out, year, 4);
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
