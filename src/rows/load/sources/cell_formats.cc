#include "rows/load/sources/cell_formats.h"

#include <cmath>

#include "kernel/base/bytes.h"
#include "kernel/base/error.h"
#include "kernel/base/text.h"
#include "kernel/types/calendar.h"

namespace nunatak {
namespace {

using enum CellFormat::Kind;

constexpr int64_t kDayMs = 86'400'000;

std::string plain_number(double number) {
  const bool is_whole = std::trunc(number) == number && std::abs(number) < 1e15;
  return is_whole ? std::to_string(static_cast<int64_t>(number)) : str("{}", number);
}

}  // namespace

// ECMA-376, part 1, 18.8.30. Those from 27 on, but 45 to 47, are of East Asia and Thailand.
CellFormat CellFormat::built_in(int id) {
  const auto is_within = [&](int first, int last) { return id >= first && id <= last; };
  if (id == 46 || id == 79) return {kDuration};
  if (id == 22 || id == 77) return {kTimestamp};
  if (is_within(18, 21) || is_within(32, 33) || is_within(45, 47) || is_within(75, 80))
    return {kTime};
  return {is_within(14, 17) || is_within(27, 36) || is_within(50, 58) || is_within(71, 81)
              ? kDate
              : kNumber};
}

CellFormat CellFormat::of_code(std::string_view code) {
  std::string marks;  // Of its first section, without what is shown as it stands.
  for (size_t at = 0; at < code.size() && code[at] != ';'; ++at) {
    const char c = code[at];
    if (c == '"' || c == '[') {
      const size_t end = std::min(code.find(c == '"' ? '"' : ']', at + 1), code.size());
      const std::string inner = to_lower(code.substr(at + 1, end - at - 1));
      if (c == '[' && !inner.empty() && inner.find_first_not_of("hms") == inner.npos)
        return {kDuration};
      at = end;
    } else if (c == '\\' || c == '_' || c == '*') {
      ++at;
    } else {
      marks += c;
    }
  }
  marks = to_lower(marks);
  const bool has_time = marks.find_first_of("hs") != marks.npos;
  const bool has_date = marks.find_first_of(has_time ? "yd" : "ydm") != marks.npos;
  if (marks == "standard") return {};  // General, as some programs name it.
  if (has_date || has_time) return {!has_date ? kTime : has_time ? kTimestamp : kDate};
  // As of postcodes: 00000-0000.
  std::erase_if(marks, [](char c) { return c == '-' || c == ' '; });
  return {kNumber, marks.find_first_not_of('0') == marks.npos ? marks.size() : 0};
}

std::string CellFormat::text_of(double number, bool counts_from_1904) const {
  constexpr double kDaysToYear10000 = 2'958'466;
  if (kind == kNumber || !(std::abs(number) < kDaysToYear10000)) {
    std::string text = plain_number(number);
    if (number >= 0 && text.size() < min_digits && text.find('.') == text.npos)
      text.insert(0, min_digits - text.size(), '0');
    return text;
  }
  // Excel itself keeps no finer time.
  const int64_t ms = std::llround(number * kDayMs);
  if (kind == kDuration) return plain_number(static_cast<double>(ms) / 1000);
  const int64_t day = floor_div(ms, kDayMs);
  const int64_t time_ms = floor_mod(ms, kDayMs);
  std::string text;
  if (day != 0 || (counts_from_1904 && kind != kTime)) {
    // Excel takes 1900 for a leap year.
    if (day == 60 && !counts_from_1904) return "1900-02-29";
    append_date(text, day - (counts_from_1904 ? 24'107 : day < 60 && day > 0 ? 25'568 : 25'569));
    if (kind == kDate && time_ms == 0) return text;
    text += ' ';
  }
  append_time(text, time_ms * 1000, 1'000'000);
  return text;
}

}  // namespace nunatak
