#include <algorithm>

#include "kernel/base/bytes.h"
#include "kernel/base/error.h"
#include "kernel/base/text.h"
#include "kernel/types/value_text.h"
#include "kernel/types/values.h"
#include "rows/load/infer/spelling.h"

namespace nunatak {
namespace {

// -1 if there are too few.
int take_number(std::string_view& text, size_t least, size_t most) {
  size_t count = 0;
  int number = 0;
  for (; count < std::min(most, text.size()) && is_digit(text[count]); ++count) {
    number = number * 10 + (text[count] - '0');
  }
  text.remove_prefix(count);
  return count >= least ? number : -1;
}

// The number of the month that is named, by three letters or more. -1 if none is.
int take_month_name(std::string_view& text) {
  constexpr std::string_view kMonths[] = {"january",   "february", "march",    "april",
                                          "may",       "june",     "july",     "august",
                                          "september", "october",  "november", "december"};
  const size_t length = std::ranges::find_if_not(text, is_letter) - text.begin();
  for (int i = 0; length >= 3 && i < std::ssize(kMonths); ++i) {
    if (!equals_ignoring_case(text.substr(0, length), kMonths[i].substr(0, length))) continue;
    text.remove_prefix(length);
    return i + 1;
  }
  return -1;
}

void append_pair(std::string& out, int number) {
  out += static_cast<char>('0' + number / 10);
  out += static_cast<char>('0' + number % 10);
}

// With two digits for the hour, on a 24-hour clock. The rest is for the caller to judge.
std::optional<std::string> to_iso_time(std::string_view text) {
  int hour = take_number(text, 1, 2);
  if (hour < 0 || !text.starts_with(':')) return std::nullopt;
  const std::string_view clock = text.substr(0, text.find_first_not_of("0123456789:."));
  std::string_view rest = text.substr(clock.size());
  const std::string_view words = trim(rest.substr(rest.starts_with("\u202F") ? 3 : 0));
  const bool is_afternoon = equals_ignoring_case(words.substr(0, 2), "pm");
  if (is_afternoon || equals_ignoring_case(words.substr(0, 2), "am")) {
    if (hour > 12) return std::nullopt;
    hour = hour % 12 + (is_afternoon ? 12 : 0);
    rest = words.substr(2);
  }
  std::string time;
  append_pair(time, hour);
  return (time += clock) += rest;
}

// Only reorders: whether there is such a day is for the caller to judge.
std::optional<std::string> to_iso_date(std::string_view format, std::string_view text) {
  // Where nothing parts the numbers, only their widths tell where each ends.
  const size_t least = format.size() == 6 ? 2 : 1;
  int year = 0, month = 0, day = 0;
  for (size_t i = 0; i < format.size(); ++i) {
    if (format[i] != '%') {
      if (!text.starts_with(format[i])) return std::nullopt;
      text.remove_prefix(1);
      continue;
    }
    switch (format[++i]) {
      case 'Y': year = take_number(text, 4, 4); break;
      case 'y':
        year = take_number(text, 2, 2);
        if (year >= 0) year += year < 69 ? 2000 : 1900;  // As POSIX has it.
        break;
      case 'm': month = take_number(text, least, 2); break;
      case 'd': day = take_number(text, least, 2); break;
      default: month = take_month_name(text);
    }
    if (std::min({year, month, day}) < 0) return std::nullopt;
  }
  std::string date;
  append_pair(date, year / 100);
  append_pair(date, year % 100);
  append_pair(date += '-', month);
  append_pair(date += '-', day);
  if (text.empty()) return date;
  if (text[0] != ' ' && text[0] != 'T' && !text.starts_with(", ")) return std::nullopt;
  const auto time = to_iso_time(trim(text.substr(1)));
  return time ? std::optional(date + ' ' + *time) : std::nullopt;
}

std::string existing_date(std::string_view format, std::string_view text) {
  auto date = to_iso_date(format, text);
  return date && parse_timestamp(*date) ? std::move(*date) : "";
}

Spelled neutral(const std::string& reading) { return {{reading, reading}}; }

// A time needs no format, so one that is given is let be.
std::string_view date_part_of(std::string_view format) {
  const size_t time = std::min(format.find("%H"), format.find("%I"));
  return time == format.npos || time == 0 ? format : format.substr(0, time - 1);
}

// A count of days or seconds from some start.
struct Epoch {
  std::string_view name;
  int64_t start_days;  // From 1970.
  int64_t unit_ms;
};
constexpr int64_t kDayMs = 86'400'000;
constexpr int64_t kDayNanos = kDayMs * 1'000'000;
constexpr Epoch kEpochs[] = {{"excel", -25'569, kDayMs},
                             {"excel-1904", -24'107, kDayMs},
                             {"epoch-s", 0, 1000},
                             {"epoch-ms", 0, 1}};

const Epoch* epoch_named(std::string_view name) {
  const Epoch* found = std::ranges::find(kEpochs, name, &Epoch::name);
  return found != std::end(kEpochs) ? found : nullptr;
}

// Unset outside the years 1 to 9999.
std::optional<Int128> nanos_from(const Epoch& epoch, std::string text) {
  constexpr int kScale = 12;
  std::ranges::replace(text, ',', '.');
  const auto count = parse_scaled(text, kScale);
  const Int128 one = power_of_ten(kScale);
  if (!count || std::max(count->floor, -count->floor) > power_of_ten(28)) return std::nullopt;
  Int128 nanos = floor_div<Int128>(count->floor * epoch.unit_ms, one / 1'000'000);
  if (epoch.unit_ms == kDayMs) {
    // Excel has a day too many in February 1900, and its fractions only come near to a time.
    if (epoch.name == "excel" && count->floor < 61 * one) return std::nullopt;
    const size_t decimals = text.size() - std::min(text.find('.'), text.size());
    const Int128 step = decimals > 8 ? 1'000'000 : 1'000'000'000;
    nanos = floor_div<Int128>(nanos + step / 2, step) * step;
  }
  nanos += Int128{epoch.start_days} * kDayNanos;
  const Int128 days = floor_div<Int128>(nanos, kDayNanos);
  if (days < -719'162 || days > 2'932'896) return std::nullopt;
  return nanos;
}

std::optional<std::string> date_from_epoch(const Epoch& epoch, std::string_view text,
                                           const Type* type) {
  const auto nanos = nanos_from(epoch, std::string(text));
  if (!nanos) return std::nullopt;
  const bool is_instant = epoch.unit_ms != kDayMs && (type == nullptr || is_zoned(*type));
  std::string date;
  append_date(date, static_cast<int64_t>(floor_div<Int128>(*nanos, kDayNanos)));
  const auto time = static_cast<int64_t>(floor_mod<Int128>(*nanos, kDayNanos));
  // A count of 16 or 17 digits is a double's, whose last ones mean nothing.
  const bool is_noisy = text.find('.') != text.npos && text.size() > 16 && text.size() <= 18 &&
                        (type == nullptr || !is_nanoseconds(*type));
  const bool has_nanos = time % 1000 != 0 && !is_noisy;
  if (time != 0 || is_instant)
    append_time(date += ' ', has_nanos ? time : time / 1000, has_nanos ? 1'000'000'000 : 1'000'000);
  return is_instant ? date + 'Z' : date;
}

}  // namespace

Spelled spell_date(std::string_view text) {
  if (text.size() < 6) return {};
  if (is_letter(text[0])) {
    const std::string date = existing_date("%b %d, %Y", text);
    return neutral(date.empty() ? existing_date("%b %d %Y", text) : date);
  }
  const size_t digits = std::ranges::find_if_not(text, is_digit) - text.begin();
  if (digits == 0 || digits == 3 || digits > 4) return {};
  const char mark = text[digits];
  if (mark == ':') {
    const auto time = to_iso_time(text);
    return time && parse_time(*time) ? neutral(*time) : Spelled();
  }
  const auto as = [&](char first, char second, char third) {
    const char format[] = {'%', first, mark, '%', second, mark, '%', third};
    return existing_date({format, sizeof format}, text);
  };
  if (mark != '/' && mark != '-' && mark != '.' && mark != ' ') return {};
  if (is_letter(text[digits + 1]))
    return neutral(digits == 4 ? as('Y', 'b', 'd') : as('d', 'b', 'Y'));
  if (mark == ' ') return {};
  // Versions look like 2024.1.5.
  if (digits == 4) return mark == '.' && text.size() < 10 ? Spelled() : neutral(as('Y', 'm', 'd'));
  const std::string day_first = as('d', 'm', 'Y');
  // Where dates have dots, the day comes first.
  return {{day_first, mark == '.' && !day_first.empty() ? "" : as('m', 'd', 'Y')}};
}

void check_date_format(std::string_view format) {
  if (format.empty() || epoch_named(format) != nullptr) return;
  const std::string_view date = date_part_of(format);
  const auto has = [&](std::string_view part) { return date.find(part) != date.npos; };
  const bool is_whole =
      (has("%Y") || has("%y")) && has("%d") && (has("%m") || has("%b") || has("%B"));
  if (is_whole && std::ranges::count(date, '%') == 3) return;
  fail(kInvalidArgument,
       "the date format {} must have %Y or %y, %m or %b, and %d; or be excel, excel-1904, epoch-s "
       "or epoch-ms",
       excerpt(format));
}

bool is_epoch_format(std::string_view format) { return epoch_named(format) != nullptr; }

std::optional<std::string> date_in_format(std::string_view format, std::string_view text,
                                          const Type* type) {
  if (const Epoch* epoch = epoch_named(format)) return date_from_epoch(*epoch, text, type);
  auto date = to_iso_date(date_part_of(format), text);
  // A number such as 12345678 has the form of %Y%m%d, but is no date.
  const bool is_only_a_number =
      date && type == nullptr && std::ranges::all_of(text, is_digit) && !parse_timestamp(*date);
  return is_only_a_number ? std::nullopt : date;
}

}  // namespace nunatak
