// The proleptic Gregorian calendar, over a wider range of years than <chrono> has.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace nunatak {

struct CivilDate {
  int64_t year;
  int month;
  int day;
};

int64_t days_from_civil(CivilDate date);
CivilDate civil_from_days(int64_t days);

// A point in time, or a time of day, before it is given a unit.
struct Moment {
  int64_t seconds = 0;  // In UTC, if the text had an offset.
  int64_t nanoseconds = 0;
  bool has_offset = false;
  int offset_seconds = 0;
};

// ISO 8601. A space may stand for the T, and a timestamp may be just a date.
std::optional<Moment> parse_time(std::string_view text);
std::optional<Moment> parse_timestamp(std::string_view text);

void append_date(std::string& out, int64_t days);
// The fraction is left out if it is zero, and has 6 or 9 digits otherwise.
void append_time(std::string& out, int64_t ticks_in_day, int64_t ticks_per_second);

}  // namespace nunatak
