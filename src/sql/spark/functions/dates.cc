#include "sql/spark/functions/families.h"
#include "sql/spark/values/date_patterns.h"

namespace nunatak::spark {
namespace {

const Zone& zone_for(const Row& r, const DataType& type) {
  static const Zone kUtc;
  return type.kind == kTimestamp ? r.zone() : kUtc;
}

int64_t local_at(const Row& r, size_t i) { return zone_for(r, r.type(i)).to_local(r.integer(i)); }

struct Span {
  std::string_view names;
  int64_t months;
  int64_t micros;
};

constexpr int64_t kHourMicros = 3600 * kSecondMicros;
constexpr Span kSpans[] = {{" year yyyy yy ", 12, 0},
                           {" quarter ", 3, 0},
                           {" month mon mm ", 1, 0},
                           {" week ", 0, 7 * kDayMicros},
                           {" day dd dayofyear ", 0, kDayMicros},
                           {" hour ", 0, kHourMicros},
                           {" minute ", 0, 60 * kSecondMicros},
                           {" second ", 0, kSecondMicros},
                           {" millisecond ", 0, 1000},
                           {" microsecond ", 0, 1}};

bool is_among(std::string_view names, std::string_view name) {
  return name.find(' ') == name.npos && names.find(" " + to_lower(name) + " ") != names.npos;
}

const Span* span_named(std::string_view name) {
  const auto* found =
      std::ranges::find_if(kSpans, [&](const Span& span) { return is_among(span.names, name); });
  return found == std::end(kSpans) ? nullptr : found;
}

int64_t first_day_of(int64_t days, const Span& span) {
  const CivilDate date = civil_from_days(days);
  if (span.months == 0) return span.micros > kDayMicros ? days - weekday_of(days) : days;
  return days_from_civil(
      {date.year, date.month - (date.month - 1) % static_cast<int>(span.months), 1});
}

Value truncate_time(const Row& r) {
  const Span* span = span_named(r.text(0));
  if (span == nullptr || equals_ignoring_case(r.text(0), "dayofyear")) return {};
  const int64_t local = local_at(r, 1);
  if (span->months == 0 && span->micros <= kDayMicros)
    return r.zone().to_instant(local - floor_mod(local, span->micros), local - r.integer(1));
  return r.zone().to_instant(exact_product(first_day_of(day_of(local), *span), kDayMicros));
}

Value add_spans(const Row& r) {
  const Span& span = *span_named(r.text(0));
  const Zone& zone = zone_for(r, r.type(2));
  const int64_t local = local_at(r, 2);
  const int64_t micros = exact_product(r.integer(1), span.micros);
  const int64_t days =
      add_months(day_of(local), exact_product(r.integer(1), span.months)) + micros / kDayMicros;
  return exact_sum(zone.to_instant(exact_sum(exact_product(days, kDayMicros), time_of(local)),
                                   local - r.integer(2)),
                   micros % kDayMicros);
}

Value spans_between(const Row& r) {
  const Span& span = *span_named(r.text(0));
  const int64_t from = local_at(r, 1);
  const int64_t to = local_at(r, 2);
  if (equals_ignoring_case(r.text(0), "dayofyear"))
    fail(kInvalidArgument, "timestampdiff has no unit DAYOFYEAR");
  if (span.months == 0) return in_range((Int128{to} - from) / span.micros, kLong);
  // A day counts only once its time has come.
  int64_t last = day_of(to);
  if (last > day_of(from) && time_of(to) < time_of(from))
    --last;
  else if (last < day_of(from) && time_of(to) > time_of(from))
    ++last;
  const auto packed = [](CivilDate date) { return (date.year * 12 + date.month) * 32 + date.day; };
  return (packed(civil_from_days(last)) - packed(civil_from_days(day_of(from)))) / 32 / span.months;
}

Value months_between(const Row& r) {
  const int64_t x = local_at(r, 0);
  const int64_t y = local_at(r, 1);
  const CivilDate a = civil_from_days(day_of(x));
  const CivilDate b = civil_from_days(day_of(y));
  const auto months = static_cast<double>((a.year - b.year) * 12 + a.month - b.month);
  if (a.day == b.day ||
      (a.day == days_in_month(a.year, a.month) && b.day == days_in_month(b.year, b.month)))
    return months;
  const auto seconds_in_day = [&](size_t i, int64_t local) {
    return (r.integer(i) - r.zone().to_instant(local - time_of(local))) / kSecondMicros;
  };
  const double all = months + static_cast<double>(int64_t{a.day - b.day} * 86'400 +
                                                  seconds_in_day(0, x) - seconds_in_day(1, y)) /
                                  (31.0 * 86'400);
  return r[2].boolean() ? std::floor(all * 1e8 + 0.5) / 1e8 : all;
}

Value next_day(const Row& r) {
  for (int weekday = 0; weekday < 7; ++weekday) {
    const std::string_view name = day_name(weekday);
    if (is_among(to_lower(str(" {} {} {} ", name, name.substr(0, 2), name.substr(0, 3))),
                 r.text(1)))
      return r.integer(0) + 1 + floor_mod(weekday - weekday_of(r.integer(0) + 1), 7);
  }
  fail(kInvalidArgument, "{} is not a day of the week", excerpt(r.text(1)));
}

// The result's type says whether it has a zone.
Value parse_time(const Row& r) {
  const auto time = r.compiled<DatePattern>(1).parse(r.text(0));
  if (!time)
    fail(kInvalidArgument, "{} is no time of the pattern {}", excerpt(r.text(0)),
         excerpt(r.text(1)));
  return r.result().kind == kTimestampNtz
             ? time->local
             : (time->zone ? *time->zone : r.zone()).to_instant(time->local);
}

Value try_parse_time(const Row& r) {
  return r.compiled<DatePattern>(1).parse(r.text(0)) ? parse_time(r) : Value();
}

Typed to_time(Call& call) {
  const bool is_try = call.name.starts_with("try_");
  const DataType type = call.name.ends_with("date")   ? kDate
                        : call.name.ends_with("_ntz") ? kTimestampNtz
                                                      : kTimestamp;
  if (call.size() == 1 || call.type(0).is_datetime())
    return call.compiler.cast(call[0], type, is_try);
  call.cast(0, kString);
  return call.compiler.cast(
      call.kernel(type.kind == kDate ? kTimestamp : type, is_try ? try_parse_time : parse_time),
      type);
}

Typed unix_timestamp(Call& call) {
  const Typed time = call.size() == 0               ? call.apply("now", {})
                     : call.type(0).kind == kString ? call.apply("to_timestamp", call.arguments)
                                                    : call[0];
  // It rounds towards zero, unlike a cast.
  return call.compiler.kernel(
      [](const Row& r) -> Value { return r.integer(0) / kSecondMicros; }, kLong,
      {time.type.kind == kDate ? call.compiler.cast(time, kTimestamp) : time});
}

int64_t date_of_parts(const Row& r) {
  const auto days = std::abs(r.integer(0)) < 1'000'000'000
                        ? valid_date(r.integer(0), r.integer(1), r.integer(2))
                        : std::nullopt;
  if (!days)
    fail(kInvalidArgument, "there is no date {}-{}-{}", r.integer(0), r.integer(1), r.integer(2));
  return *days;
}

Value make_timestamp(const Row& r) {
  const auto micros = static_cast<int64_t>(r[5].unscaled());
  if (r.integer(3) < 0 || r.integer(3) > 23 || r.integer(4) < 0 || r.integer(4) > 59 ||
      micros < 0 || micros > 60 * kSecondMicros)
    fail(kInvalidArgument, "there is no time {}:{}:{}", r.integer(3), r.integer(4),
         decimal_text(r.decimal(5)));
  const int64_t local = exact_sum(exact_product(date_of_parts(r), kDayMicros),
                                  (r.integer(3) * 60 + r.integer(4)) * 60 * kSecondMicros + micros);
  return (r.size() > 6 ? r.compiled<Zone>(6) : zone_for(r, r.result())).to_instant(local);
}

Value timestamp_of_seconds(const Row& r) {
  if (r.type(0).is_floating())
    return std::isfinite(r.real(0)) ? cast_value(r[0], kDouble, kTimestamp, r.zone()) : Value();
  const DataType whole = DataType::decimal(kMaxDigits, 0);
  const auto micros = calculate('*', r.decimal(0), {kSecondMicros, 0}, whole, Rounding::kFloor);
  if (micros != calculate('*', r.decimal(0), {kSecondMicros, 0}, whole, Rounding::kCeiling))
    fail(kInvalidArgument, "a timestamp has only microseconds");
  return in_range(fitted(micros, kTimestamp), kTimestamp);
}

Typed part_of_interval(Call& call, Unit unit) {
  const DataType& type = call.type(1);
  if (unit < type.first || unit > type.last)
    fail(kInvalidArgument, "an {} has no {}", type.to_sql(), name_of(unit));
  const Typed amount{kLong, call[1].sql};
  if (unit == Unit::kSecond)
    return call.compiler.kernel(
        [](const Row& r) -> Value { return Int128{r.integer(0) % (60 * kSecondMicros)}; },
        DataType::decimal(8, 6), {amount});
  const bool is_largest = unit == Unit::kYear || unit == Unit::kDay;
  return call.sql(is_largest ? kInt : kByte,
                  str("{{1}} // {}{}", size_of(unit),
                      is_largest ? ""
                                 : str(" % {}", unit == Unit::kMonth  ? 12
                                                : unit == Unit::kHour ? 24
                                                                      : 60)));
}

Typed extract(Call& call) {
  constexpr std::pair<std::string_view, std::string_view> kFields[] = {
      {" year y years yr yrs ", "year"},
      {" month mon mons months ", "month"},
      {" day d days ", "day"},
      {" hour h hours hr hrs ", "hour"},
      {" minute m min mins minutes ", "minute"},
      {" second s sec seconds secs ", "field:second"},
      {" yearofweek ", "field:yearofweek"},
      {" quarter qtr ", "quarter"},
      {" week w weeks ", "weekofyear"},
      {" dayofweek dow ", "dayofweek"},
      {" dayofweek_iso dow_iso ", "field:isodow"},
      {" doy ", "dayofyear"}};
  const Value name = call.constant(0);
  if (name.is_null()) return call.compiler.constant(kDouble, {});
  const auto* field = std::ranges::find_if(
      kFields, [&](const auto& one) { return is_among(one.first, name.bytes()); });
  const auto place = field - std::begin(kFields);
  if (field == std::end(kFields) ||
      (call.type(1).is_interval() && place > static_cast<int>(Unit::kSecond)))
    fail(kInvalidArgument, "a {} has no field {}", call.type(1).to_sql(), excerpt(name.bytes()));
  return call.type(1).is_interval() ? part_of_interval(call, static_cast<Unit>(place))
                                    : call.apply(field->second, {call[1]});
}

Typed add_days(Call& call) {
  if (call.type(1).kind == kString) {
    const Value days = call.constant(1);
    call[1] = call.compiler.constant(kInt, cast_value(days, kString, kInt, Zone()));
  }
  if (call.type(1).kind != kNull && (!call.type(1).is_integral() || call.type(1).kind == kLong))
    call.fail_types();
  call.cast(1, kInt);
  return call.sql(kDate, call.name == "date_sub" ? "({0} - {1})" : "({0} + {1})");
}

template <int64_t kUnit>
Typed units_since_1970(Call& call) {
  if (call.type(0).kind != kTimestamp && call.type(0).kind != kNull) call.fail_types();
  return call.kernel(kLong, [](const Row& r) -> Value { return floor_div(r.integer(0), kUnit); });
}

}  // namespace

Functions date_functions() {
  constexpr std::string_view kTime = "timestamp|timestamp_ntz";
  constexpr std::string_view kParts = "int, int, int, int, int, decimal(16,6)";
  constexpr std::string_view kZonedParts = "int, int, int, int, int, decimal(16,6), string?";
  return {
      {"year", "date", "int", "year({0})"},
      {"quarter", "date", "int", "quarter({0})"},
      {"month", "date", "int", "month({0})"},
      {"day, dayofmonth", "date", "int", "day({0})"},
      {"dayofyear", "date", "int", "dayofyear({0})"},
      {"dayofweek", "date", "int", "dayofweek({0}) + 1"},
      {"weekday", "date", "int", "isodow({0}) - 1"},
      {"weekofyear", "date", "int", "week({0})"},
      {"field:isodow", "date", "int", "isodow({0})"},
      {"field:yearofweek", "date", "int", "isoyear({0})"},
      {"hour", kTime, "int",
       [](const Row& r) -> Value { return time_of(local_at(r, 0)) / kHourMicros; }},
      {"minute", kTime, "int",
       [](const Row& r) -> Value { return time_of(local_at(r, 0)) / kSecondMicros / 60 % 60; }},
      {"second", kTime, "int",
       [](const Row& r) -> Value { return time_of(local_at(r, 0)) / kSecondMicros % 60; }},
      {"field:second", kTime, "decimal(8,6)",
       [](const Row& r) -> Value {
         return Int128{time_of(local_at(r, 0)) % (60 * kSecondMicros)};
       }},
      {"monthname", "date", "string", "substring(monthname({0}), 1, 3)"},
      {"dayname", "date", "string", "substring(dayname({0}), 1, 3)"},
      {"extract, date_part, datepart", "string, any", "", extract},

      {"date_add, dateadd, date_sub", "date, any", "", add_days},
      {"datediff, date_diff", "date, date", "int", "({0} - {1})"},
      {"add_months", "date, int", "date",
       [](const Row& r) -> Value { return add_months(r.integer(0), r.integer(1)); }},
      {"months_between", "timestamp, timestamp, boolean=true", "double", months_between},
      {"last_day", "date", "date", "last_day({0})"},
      {"next_day", "date, string", "date", next_day},
      {"timestampadd", "string, bigint, timestamp|timestamp_ntz", "",
       [](Call& c) {
         if (!c[0].constant || span_named(c[0].constant->bytes()) == nullptr) c.fail_types();
         return c.kernel(c.type(2), add_spans);
       }},
      {"timestampdiff", "string, timestamp, timestamp", "",
       [](Call& c) {
         if (!c[0].constant || span_named(c[0].constant->bytes()) == nullptr) c.fail_types();
         return c.kernel(kLong, spans_between);
       }},
      {"date_trunc", "string, timestamp", "timestamp", truncate_time},
      {"trunc", "date, string", "date",
       [](const Row& r) {
         const Span* span = span_named(r.text(1));
         return span == nullptr || (span->months == 0 && span->micros <= kDayMicros)
                    ? Value()
                    : first_day_of(r.integer(0), *span);
       }},

      {"date_format", "timestamp, string", "string",
       [](const Row& r) -> Value {
         return r.compiled<DatePattern>(1).format(r.integer(0), &r.zone());
       }},
      {"from_unixtime", "bigint, string='yyyy-MM-dd HH:mm:ss'", "string",
       [](const Row& r) -> Value {
         return r.compiled<DatePattern>(1).format(exact_product(r.integer(0), kSecondMicros),
                                                  &r.zone());
       }},
      {"to_timestamp, try_to_timestamp, to_timestamp_ltz",
       "string|date|timestamp|timestamp_ntz|numeric, string?", "", to_time},
      {"to_date, try_to_date, to_timestamp_ntz", "string|date|timestamp|timestamp_ntz, string?", "",
       to_time},
      {"unix_timestamp", "", "", unix_timestamp},
      {"unix_timestamp, to_unix_timestamp",
       "string|date|timestamp|timestamp_ntz, string='yyyy-MM-dd HH:mm:ss'", "", unix_timestamp},
      {"files:as", "any, string", "",
       [](Call& c) {  // The same numbers, as instants.
         const DataType type = parse_schema(c.constant(1).bytes());
         if (!can_assign(c.type(0), type)) c.fail_types();
         return c.kernel(type, [](const Row& r) { return r[0]; });
       }},
      {"unix_date", "date", "int", [](const Row& r) { return r[0]; }},
      {"date_from_unix_date", "int", "date", [](const Row& r) { return r[0]; }},
      {"unix_seconds", "any", "", units_since_1970<kSecondMicros>},
      {"unix_millis", "any", "", units_since_1970<1000>},
      {"unix_micros", "any", "", units_since_1970<1>},
      {"timestamp_seconds", "numeric", "timestamp", timestamp_of_seconds},
      {"timestamp_millis", "integral", "timestamp",
       [](const Row& r) -> Value { return exact_product(r.integer(0), 1000); }},
      {"timestamp_micros", "integral", "timestamp", [](const Row& r) { return r[0]; }},

      {"from_utc_timestamp", "timestamp, string", "timestamp",
       [](const Row& r) -> Value { return r.compiled<Zone>(1).to_local(r.integer(0)); }},
      {"to_utc_timestamp", "timestamp, string", "timestamp",
       [](const Row& r) -> Value { return r.compiled<Zone>(1).to_instant(r.integer(0)); }},
      {"convert_timezone", "string, string, timestamp_ntz", "timestamp_ntz",
       [](const Row& r) -> Value {
         return r.compiled<Zone>(1).to_local(r.compiled<Zone>(0).to_instant(r.integer(2)));
       }},
      {"convert_timezone", "string, timestamp_ntz", "timestamp_ntz",
       [](const Row& r) -> Value {
         return r.compiled<Zone>(0).to_local(r.zone().to_instant(r.integer(1)));
       }},

      {"make_date", "int, int, int", "date",
       [](const Row& r) -> Value { return date_of_parts(r); }},
      {"make_timestamp, make_timestamp_ltz", kZonedParts, "timestamp", make_timestamp},
      {"try_make_timestamp, try_make_timestamp_ltz", kZonedParts, "timestamp",
       or_null(make_timestamp)},
      {"make_timestamp_ntz", kParts, "timestamp_ntz", make_timestamp},
      {"try_make_timestamp_ntz", kParts, "timestamp_ntz", or_null(make_timestamp)},
      {"make_ym_interval", "int=0, int=0", "interval year to month", "{0} * 12 + {1}"},
      {"make_dt_interval", "int=0, int=0, int=0, decimal(18,6)=0.000000", "interval day to second",
       [](const Row& r) -> Value {
         return in_range(
             ((Int128{r.integer(0)} * 24 + r.integer(1)) * 60 + r.integer(2)) * 60 * kSecondMicros +
                 r[3].unscaled(),
             kLong);
       }},
  };
}

}  // namespace nunatak::spark
