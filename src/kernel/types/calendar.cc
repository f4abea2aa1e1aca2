#include "kernel/types/calendar.h"

#include <chrono>

#include "kernel/base/bytes.h"
#include "kernel/base/text.h"
#include "kernel/types/number_text.h"

namespace nunatak {
namespace {

// The calendar repeats every 400 years, which brings any year into <chrono>'s range.
constexpr int64_t kCycleYears = 400;
constexpr int64_t kCycleDays = 146'097;

std::chrono::year_month_day within_cycle(CivilDate date) {
  return std::chrono::year(static_cast<int>(floor_mod(date.year, kCycleYears))) / date.month /
         date.day;
}

bool take(std::string_view& text, char expected) {
  if (text.empty() || text[0] != expected) return false;
  text.remove_prefix(1);
  return true;
}

// -1 if there are too few.
int take_digits(std::string_view& text, size_t least, size_t most) {
  int value = 0;
  size_t count = 0;
  for (; count < most && count < text.size() && is_digit(text[count]); ++count) {
    value = value * 10 + (text[count] - '0');
  }
  text.remove_prefix(count);
  return count >= least ? value : -1;
}

std::optional<int64_t> take_date(std::string_view& text) {
  const bool negative = take(text, '-');
  const bool is_signed = negative || take(text, '+');
  const int year = take_digits(text, 4, is_signed ? 7 : 4);
  if (year < 0 || !take(text, '-')) return std::nullopt;
  const int month = take_digits(text, 1, 2);
  if (month < 0 || !take(text, '-')) return std::nullopt;
  const CivilDate date{negative ? -year : year, month, take_digits(text, 1, 2)};
  if (date.day < 0 || !within_cycle(date).ok()) return std::nullopt;
  return days_from_civil(date);
}

std::optional<Moment> take_time(std::string_view& text) {
  const int hour = take_digits(text, 1, 2);
  if (hour < 0 || hour > 23 || !take(text, ':')) return std::nullopt;
  const int minute = take_digits(text, 2, 2);
  const bool has_seconds = take(text, ':');
  const int second = has_seconds ? take_digits(text, 2, 2) : 0;
  if (minute < 0 || minute > 59 || second < 0 || second > 59) return std::nullopt;
  Moment moment{.seconds = hour * 3600 + minute * 60 + second};
  if (has_seconds && take(text, '.')) {
    const size_t before = text.size();
    moment.nanoseconds = take_digits(text, 1, 9);
    if (moment.nanoseconds < 0) return std::nullopt;
    for (size_t digits = before - text.size(); digits < 9; ++digits) moment.nanoseconds *= 10;
  }
  return moment;
}

std::optional<int> parse_offset_seconds(std::string_view text) {
  take(text, ' ');
  if (text == "Z" || text == "z" || text == "UTC") return 0;
  const bool negative = take(text, '-');
  if (!negative && !take(text, '+')) return std::nullopt;
  const int hours = take_digits(text, 2, 2);
  const int minutes = take(text, ':') || !text.empty() ? take_digits(text, 2, 2) : 0;
  if (hours < 0 || hours > 18 || minutes < 0 || minutes > 59 || !text.empty()) return std::nullopt;
  return (hours * 3600 + minutes * 60) * (negative ? -1 : 1);
}

}  // namespace

int64_t days_from_civil(CivilDate date) {
  return floor_div(date.year, kCycleYears) * kCycleDays +
         std::chrono::sys_days(within_cycle(date)).time_since_epoch().count();
}

CivilDate civil_from_days(int64_t days) {
  const std::chrono::year_month_day date{
      std::chrono::sys_days(std::chrono::days(floor_mod(days, kCycleDays)))};
  return {static_cast<int>(date.year()) + floor_div(days, kCycleDays) * kCycleYears,
          static_cast<int>(static_cast<unsigned>(date.month())),
          static_cast<int>(static_cast<unsigned>(date.day()))};
}

std::optional<Moment> parse_time(std::string_view text) {
  const auto moment = take_time(text);
  return text.empty() ? moment : std::nullopt;
}

std::optional<Moment> parse_timestamp(std::string_view text) {
  const auto days = take_date(text);
  if (!days) return std::nullopt;
  if (text.empty()) return Moment{.seconds = *days * 86'400};
  if (!take(text, 'T') && !take(text, ' ')) return std::nullopt;
  auto moment = take_time(text);
  if (!moment) return std::nullopt;
  moment->seconds += *days * 86'400;
  if (text.empty()) return moment;
  const auto offset = parse_offset_seconds(text);
  if (!offset) return std::nullopt;
  moment->seconds -= *offset;
  moment->has_offset = true;
  moment->offset_seconds = *offset;
  return moment;
}

void append_date(std::string& out, int64_t days) {
  char text[kMaxNumberText];
  out.append(text, write_date(text, days));
}

void append_time(std::string& out, int64_t ticks_in_day, int64_t ticks_per_second) {
  char text[kMaxNumberText];
  out.append(text, write_time(text, ticks_in_day, ticks_per_second));
}

}  // namespace nunatak
