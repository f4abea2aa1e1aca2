#include "ingest/spelling.h"

#include "base/error.h"
#include "base/text.h"
#include "types/values.h"

namespace nunatak {
namespace {

// Empty if there are too few.
std::string_view take_digits(std::string_view& text, size_t least, size_t most) {
  size_t count = 0;
  while (count < std::min(most, text.size()) && is_digit(text[count])) ++count;
  if (count < least) return {};
  return std::exchange(text, text.substr(count)).substr(0, count);
}

// The number of the month that is named, in full or by three letters. Empty if none is.
std::string take_month_name(std::string_view& text) {
  constexpr std::string_view kMonths[] = {"january",   "february", "march",    "april",
                                          "may",       "june",     "july",     "august",
                                          "september", "october",  "november", "december"};
  const size_t length = std::ranges::find_if_not(text, is_letter) - text.begin();
  const std::string name = to_lower(text.substr(0, length));
  for (size_t i = 0; i < std::size(kMonths); ++i) {
    if (name != kMonths[i] && name != kMonths[i].substr(0, 3)) continue;
    text.remove_prefix(length);
    return std::to_string(i + 1);
  }
  return "";
}

// Only reorders: whether there is such a day, and any time after it, are for the caller to judge.
std::optional<std::string> to_iso_date(std::string_view format, std::string_view text) {
  std::string year, month, day;
  for (size_t i = 0; i < format.size(); ++i) {
    if (format[i] != '%') {
      if (!text.starts_with(format[i])) return std::nullopt;
      text.remove_prefix(1);
      continue;
    }
    // Where nothing parts the numbers, only their widths tell where each ends.
    const size_t least = format.size() == 6 ? 2 : 1;
    switch (format[++i]) {
      case 'Y': year = take_digits(text, 4, 4); break;
      case 'm': month = take_digits(text, least, 2); break;
      case 'd': day = take_digits(text, least, 2); break;
      default: month = take_month_name(text);
    }
  }
  const bool ends_here = text.empty() || text[0] == ' ' || text[0] == 'T';
  if (year.empty() || month.empty() || day.empty() || !ends_here) return std::nullopt;
  return str("{}-{:0>2}-{:0>2}{}", year, month, day, text);
}

bool is_numeral(std::string_view text) {
  return text.find_first_not_of("0123456789+-.,eE") == text.npos;
}

}  // namespace

Spelling::Spelling(const LoadOptions& options)
    : date_format_(options.date_format), decimal_comma_(options.decimal_comma) {
  const auto has = [&](std::string_view part) { return date_format_.find(part) != part.npos; };
  const bool is_whole = has("%Y") && has("%d") && (has("%m") || has("%b") || has("%B"));
  if (!date_format_.empty() && (!is_whole || std::ranges::count(date_format_, '%') != 3)) {
    fail(kInvalidArgument,
         "the date format {} must have %Y, %d, and %m or %b, and no other field; a time may "
         "follow a date without being in the format",
         excerpt(date_format_));
  }
}

bool Spelling::concerns(const Type& type) const {
  if (type.id >= TypeId::kInt && type.id <= TypeId::kDecimal) return decimal_comma_;
  return !date_format_.empty() && (type.id == TypeId::kDate || is_timestamp(type));
}

std::string Spelling::describe(const Type& type) const {
  if (type.id <= TypeId::kDecimal) return "with a decimal comma and no thousands separator";
  return "with the date format " + excerpt(date_format_);
}

std::string Spelling::to_standard(std::string_view text, bool may_be_date) const {
  text = trim(text);
  if (auto date = may_be_date ? to_iso_date(date_format_, text) : std::nullopt) return *date;
  std::string standard(text);
  if (!decimal_comma_ || !is_numeral(text)) return standard;
  // Swapped, so that 1.234 is refused and not taken for a fraction.
  for (char& c : standard) c = c == ',' ? '.' : c == '.' ? ',' : c;
  return standard;
}

std::string_view spelling_advice(std::string_view text) {
  text = trim(text);
  for (const std::string_view format : {"%d/%m/%Y", "%d.%m.%Y", "%d-%m-%Y", "%Y/%m/%d", "%Y.%m.%d",
                                        "%d %b %Y", "%d-%b-%Y", "%b %d, %Y"}) {
    if (to_iso_date(format, text)) return "give the date format, such as %d/%m/%Y";
  }
  const bool has_comma = text.size() > 2 && text.find(',') != text.npos;
  if (has_comma && text.find_first_not_of("0123456789-.,") == text.npos && is_digit(text.back())) {
    return "ask for a decimal comma, or remove thousands separators";
  }
  return "";
}

}  // namespace nunatak
