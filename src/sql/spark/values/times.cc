#include "sql/spark/values/times.h"

#include <unicode/basictz.h>

#include "kernel/base/text.h"

namespace nunatak::spark {
namespace {

constexpr int64_t kMaxYear = 5'000'000;  // Days then fit 32 bits.

struct Scanner {
  bool accept(char c) { return text.starts_with(c) && (text.remove_prefix(1), true); }

  std::optional<int64_t> number(size_t min_digits, size_t max_digits) {
    const size_t count = std::ranges::find_if_not(text, is_digit) - text.begin();
    if (count < min_digits || count > max_digits) return std::nullopt;
    return parse_number<int64_t>(std::exchange(text, text.substr(count)).substr(0, count));
  }

  // After the point. Digits past the sixth are dropped.
  int64_t fraction() {
    int64_t micros = 0;
    for (int64_t unit = kSecondMicros / 10; !text.empty() && is_digit(text[0]);
         unit /= 10, text.remove_prefix(1))
      micros += unit * (text[0] - '0');
    return micros;
  }

  int sign() { return accept('-') ? -1 : (accept('+'), 1); }

  // `is_whole` says whether it had a day.
  std::optional<int64_t> date(size_t max_year_digits, bool& is_whole) {
    const int year_sign = sign();
    const auto year = number(4, max_year_digits);
    const bool has_month = accept('-');
    const auto month = has_month ? number(1, 2) : 1;
    is_whole = has_month && accept('-');
    const auto day = is_whole ? number(1, 2) : 1;
    return year && month && day ? valid_date(year_sign * *year, *month, *day) : std::nullopt;
  }

  std::string_view text;
};

std::optional<int64_t> read_offset(std::string_view text) {
  if (!text.starts_with('+') && !text.starts_with('-')) return std::nullopt;
  std::vector<std::string> parts = split(text.substr(1), ':');
  if (const std::string all = parts[0]; parts.size() == 1 && (all.size() == 4 || all.size() == 6)) {
    parts.clear();
    for (size_t at = 0; at < all.size(); at += 2) parts.push_back(all.substr(at, 2));
  }
  int64_t seconds = 0;
  for (size_t i = 0; i < 3; ++i) {
    Scanner part{i < parts.size() ? std::string_view(parts[i]) : "00"};
    const auto number = part.number(i < 2 ? 1 : 2, 2);
    if (!number || !part.text.empty() || *number > 59) return std::nullopt;
    seconds = seconds * 60 + *number;
  }
  if (parts.size() > 3 || seconds > int64_t{18} * 3600) return std::nullopt;
  return (text[0] == '-' ? -seconds : seconds) * kSecondMicros;
}

std::string fraction_text(int64_t micros) {
  const std::string digits = str(".{:06}", micros);
  return micros == 0 ? "" : digits.substr(0, digits.find_last_not_of('0') + 1);
}

char separator_before(Unit unit) {
  return unit == Unit::kMonth ? '-' : unit == Unit::kHour ? ' ' : ':';
}
Unit next(Unit unit) { return static_cast<Unit>(static_cast<int>(unit) + 1); }

}  // namespace

struct Zone::Rules {
  std::unique_ptr<icu::BasicTimeZone> zone;
};

std::optional<Zone> Zone::find(std::string_view name) {
  for (const std::string_view prefix : {"UTC", "GMT", "UT", ""}) {
    if (!name.starts_with(prefix)) continue;
    const bool is_utc = prefix.empty() ? name == "Z" : name == prefix;
    if (const auto offset = is_utc ? 0 : read_offset(name.substr(prefix.size())))
      return Zone(std::string(name), *offset, nullptr);
  }
  const auto id = icu::UnicodeString::fromUTF8(name);
  UErrorCode status = U_ZERO_ERROR;
  icu::UnicodeString canonical;
  auto is_known = static_cast<UBool>(false);
  icu::TimeZone::getCanonicalID(id, canonical, is_known, status);
  if (U_FAILURE(status) != 0 || is_known == 0) return std::nullopt;
  auto rules = std::make_shared<Rules>();
  rules->zone.reset(static_cast<icu::BasicTimeZone*>(icu::TimeZone::createTimeZone(id)));
  return Zone(std::string(name), 0, std::move(rules));
}

Zone::Zone(std::string_view name) {
  auto found = find(name);
  if (!found) fail(kInvalidArgument, "there is no time zone {}", excerpt(name));
  *this = std::move(*found);
}

int64_t Zone::offset_at(int64_t instant) const {
  if (!rules_) return offset_;
  int32_t standard = 0;
  int32_t summer = 0;
  UErrorCode status = U_ZERO_ERROR;
  rules_->zone->getOffset(static_cast<UDate>(floor_div<int64_t>(instant, 1000)), 0, standard,
                          summer, status);
  return int64_t{standard + summer} * 1000;
}

int64_t Zone::to_local(int64_t instant) const { return exact_sum(instant, offset_at(instant)); }

int64_t Zone::to_instant(int64_t local, std::optional<int64_t> preferred) const {
  if (!rules_) return exact_sum(local, -offset_);
  if (preferred && offset_at(exact_sum(local, -*preferred)) == *preferred)
    return local - *preferred;
  int32_t standard = 0;
  int32_t summer = 0;
  UErrorCode status = U_ZERO_ERROR;
  rules_->zone->getOffsetFromLocal(static_cast<UDate>(floor_div<int64_t>(local, 1000)),
                                   UCAL_TZ_LOCAL_FORMER, UCAL_TZ_LOCAL_FORMER, standard, summer,
                                   status);
  return exact_sum(local, int64_t{standard + summer} * -1000);
}

int64_t exact_sum(int64_t a, int64_t b) {
  if (__builtin_add_overflow(a, b, &a)) fail(kInvalidArgument, "the result overflows 64 bits");
  return a;
}

int64_t exact_product(int64_t a, int64_t b) {
  if (__builtin_mul_overflow(a, b, &a)) fail(kInvalidArgument, "the result overflows 64 bits");
  return a;
}

int days_in_month(int64_t year, int month) {
  return static_cast<int>(days_from_civil({year + month / 12, month % 12 + 1, 1}) -
                          days_from_civil({year, month, 1}));
}

std::optional<int64_t> valid_date(int64_t year, int64_t month, int64_t day) {
  if (std::abs(year) > kMaxYear || month < 1 || month > 12 || day < 1 ||
      day > days_in_month(year, static_cast<int>(month)))
    return std::nullopt;
  return days_from_civil({year, static_cast<int>(month), static_cast<int>(day)});
}

int64_t add_months(int64_t days, int64_t months) {
  const CivilDate date = civil_from_days(days);
  const int64_t total = exact_sum(date.year * 12 + date.month - 1, months);
  const auto year = floor_div<int64_t>(total, 12);
  const int month = static_cast<int>(total - year * 12) + 1;
  if (std::abs(year) > kMaxYear) fail(kInvalidArgument, "the year {} is out of range", year);
  return days_from_civil({year, month, std::min(date.day, days_in_month(year, month))});
}

std::string_view trim_all(std::string_view text) {
  const auto is_blank = [](char c) { return static_cast<uint8_t>(c) <= ' ' || c == 0x7F; };
  while (!text.empty() && is_blank(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_blank(text.back())) text.remove_suffix(1);
  return text;
}

std::optional<int64_t> read_date(std::string_view text) {
  Scanner in{trim_all(text)};
  bool is_whole = false;
  const auto days = in.date(7, is_whole);
  return in.text.empty() || (is_whole && (in.accept(' ') || in.accept('T'))) ? days : std::nullopt;
}

std::optional<WrittenTime> read_timestamp(std::string_view text) {
  Scanner in{trim_all(text)};
  WrittenTime time;
  time.has_date = !in.accept('T') && in.text.find(':') > 2;
  if (time.has_date) {
    bool is_whole = false;
    const auto days = in.date(6, is_whole);
    if (!days || __builtin_mul_overflow(*days, kDayMicros, &time.local)) return std::nullopt;
    if (in.text.empty()) return time;
    if (!is_whole || !(in.accept(' ') || in.accept('T'))) return std::nullopt;
  }
  int64_t micros = 0;
  for (const Unit unit : {Unit::kHour, Unit::kMinute, Unit::kSecond}) {
    if (unit != Unit::kHour && in.text.empty()) break;
    const auto number = unit == Unit::kHour || in.accept(':') ? in.number(1, 2) : std::nullopt;
    if (!number || *number >= (unit == Unit::kHour ? 24 : 60)) return std::nullopt;
    micros += *number * size_of(unit);
  }
  if (in.accept('.')) micros += in.fraction();
  if (__builtin_add_overflow(time.local, micros, &time.local)) return std::nullopt;
  if (in.text.empty()) return time;
  time.zone = Zone::find(trim(in.text));
  return time.zone ? std::optional(time) : std::nullopt;
}

std::optional<int64_t> read_interval(std::string_view text, const DataType& type) {
  Scanner in{trim_all(text)};
  int sign = 1;
  if (const std::vector<std::string> parts = split(in.text, '\''); parts.size() == 3) {
    const std::string head = to_lower(trim(parts[0]));
    if (!head.starts_with("interval") || "interval " + to_lower(trim(parts[2])) != type.to_string())
      return std::nullopt;
    if (head.ends_with('-')) sign = -1;
    in.text = in.text.substr(parts[0].size() + 1, parts[1].size());
  }
  sign *= in.sign();
  Int128 amount = 0;
  for (Unit unit = type.first, before = unit; unit <= type.last;
       before = std::exchange(unit, next(unit))) {
    const bool is_first = unit == type.first;
    const auto number = is_first || in.accept(separator_before(unit))
                            ? in.number(1, is_first ? 18 : 2)
                            : std::nullopt;
    if (!number || (!is_first && *number >= size_of(before) / size_of(unit))) return std::nullopt;
    amount += Int128{*number} * size_of(unit);
    if (unit == Unit::kSecond) break;
  }
  if (type.last == Unit::kSecond && in.accept('.')) amount += in.fraction();
  if (!in.text.empty() || amount > (type.kind == kYearMonth ? INT32_MAX : INT64_MAX))
    return std::nullopt;
  return sign * static_cast<int64_t>(amount);
}

std::string date_text(int64_t days) {
  const CivilDate date = civil_from_days(days);
  return str("{}{:04}-{:02}-{:02}",
             date.year < 0      ? "-"
             : date.year > 9999 ? "+"
                                : "",
             std::abs(date.year), date.month, date.day);
}

std::string timestamp_text(int64_t local) {
  const int64_t seconds = time_of(local) / kSecondMicros;
  return str("{} {:02}:{:02}:{:02}{}", date_text(day_of(local)), seconds / 3600, seconds / 60 % 60,
             seconds % 60, fraction_text(time_of(local) % kSecondMicros));
}

std::string interval_text(int64_t amount, const DataType& type) {
  Int128 rest = amount < 0 ? -Int128{amount} : amount;
  std::string text = amount < 0 ? "-" : "";
  for (Unit unit = type.first;; unit = next(unit)) {
    if (unit != type.first) text += separator_before(unit);
    const auto count = static_cast<int64_t>(rest / size_of(unit));
    text += unit <= Unit::kDay ? str("{}", count) : str("{:02}", count);
    rest %= size_of(unit);
    if (unit == type.last) break;
  }
  if (type.last == Unit::kSecond) text += fraction_text(static_cast<int64_t>(rest));
  return str("INTERVAL '{}'{}", text, type.to_sql().substr(std::string_view("INTERVAL").size()));
}

}  // namespace nunatak::spark
