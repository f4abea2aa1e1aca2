// The common spellings of numbers and times. Each of these is false for any other text, which
// value_from_text then judges.
#pragma once

#include <chrono>

#include "kernel/base/text.h"
#include "kernel/types/calendar.h"
#include "rows/load/infer/conventions.h"
#include "rows/load/text/csv_tokenizer.h"

namespace nunatak {

inline constexpr int kPlainDigits = 18;

inline constexpr auto kPowersOfTen = [] {
  std::array<int64_t, kPlainDigits + 1> powers{1};
  for (size_t i = 1; i < powers.size(); ++i) powers[i] = powers[i - 1] * 10;
  return powers;
}();

struct PlainNumber {
  int64_t signed_units() const { return negative ? -units : units; }

  int64_t units = 0;  // Of 10^-scale.
  int scale = 0;
  bool negative = false;
};

// Such as "-12.50": up to 18 digits, with no leading zero.
[[gnu::always_inline]] inline bool read_plain(const Cell& cell, PlainNumber& number, char mark) {
  if (cell.size == 0 || cell.size > kPlainDigits) return false;
  const char* const end = cell.data + cell.size;
  number.negative = *cell.data == '-';
  const char* const whole = cell.data + number.negative;
  const auto take_digits = [&](const char* at) {
    for (; at != end && is_digit(*at); ++at) number.units = number.units * 10 + (*at - '0');
    return at;
  };
  const char* const point = take_digits(whole);
  if (point == whole || (*whole == '0' && point - whole > 1)) return false;
  if (point == end) return true;
  number.scale = static_cast<int>(end - point - 1);
  return *point == mark && number.scale > 0 && take_digits(point + 1) == end;
}

template <typename Integer>
struct QuickInteger {
  bool operator()(const Cell& cell, Integer& out) const {
    PlainNumber number;
    if (!read_plain(cell, number, ColumnSpelling::kUnknownMark)) return false;
    out = static_cast<Integer>(number.signed_units());
    return out == number.signed_units();
  }
};

// Both operands are exact, so their quotient is rounded correctly.
template <typename Real>
struct QuickReal {
  bool operator()(const Cell& cell, Real& out) const {
    constexpr int kExactDigits = std::numeric_limits<Real>::digits10;
    PlainNumber number;
    if (!read_plain(cell, number, mark) || number.units >= kPowersOfTen[kExactDigits] ||
        number.scale > kExactDigits) {
      return false;
    }
    out = static_cast<Real>(number.units) / static_cast<Real>(kPowersOfTen[number.scale]);
    if (number.negative) out = -out;
    return true;
  }

  char mark;
};

struct QuickDecimal {
  bool operator()(const Cell& cell, Int128& out) const {
    PlainNumber number;
    if (!read_plain(cell, number, mark)) return false;
    const int zeros = scale - number.scale;
    if (zeros < 0 || zeros > kPlainDigits) return false;
    out = Int128{number.signed_units()} * kPowersOfTen[zeros];
    return out < limit && out > -limit;
  }

  int scale;
  Int128 limit;
  char mark;
};

// Two digits, or else a number too large for any part of a date or a time.
inline int digit_pair(const char* text) {
  return is_digit(text[0]) && is_digit(text[1]) ? (text[0] - '0') * 10 + (text[1] - '0') : 100;
}

// Ten characters, such as "2024-03-31".
inline bool read_date(const char* text, int32_t& days) {
  const int century = digit_pair(text);
  const int year = digit_pair(text + 2);
  const auto date =
      std::chrono::year(century * 100 + year) / digit_pair(text + 5) / digit_pair(text + 8);
  if (text[4] != '-' || text[7] != '-' || century > 99 || year > 99 || !date.ok()) return false;
  days = static_cast<int32_t>(std::chrono::sys_days(date).time_since_epoch().count());
  return true;
}

struct QuickDate {
  bool operator()(const Cell& cell, int32_t& out) const {
    return cell.size == 10 && read_date(cell.data, out);
  }
};

struct QuickTimestamp {
  bool operator()(const Cell& cell, int64_t& out) const {
    const char* const text = cell.data;
    if (cell.size < 16 || text[4] != '-' || (text[10] != 'T' && text[10] != ' ')) return false;
    if (int32_t days = 0;
        cell.size == 19 && !zoned && text[13] == ':' && text[16] == ':' && read_date(text, days)) {
      const int hour = digit_pair(text + 11);
      const int minute = digit_pair(text + 14);
      const int second = digit_pair(text + 17);
      out = (int64_t{days} * 86'400 + (hour * 3600 + minute * 60 + second)) * 1'000'000;
      return hour < 24 && minute < 60 && second < 60;
    }
    const auto moment = parse_timestamp(cell.text());
    if (!moment || moment->has_offset != zoned || moment->nanoseconds % 1000 != 0) return false;
    out = moment->seconds * 1'000'000 + moment->nanoseconds / 1000;
    return true;
  }

  bool zoned;
};

}  // namespace nunatak
