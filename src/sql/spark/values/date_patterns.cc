#include "sql/spark/values/date_patterns.h"

#include "kernel/base/text.h"

namespace nunatak::spark {
namespace {

using Part = DatePattern::Part;

// How often each letter may stand in a row.
constexpr std::pair<char, size_t> kLetters[] = {
    {'G', 4}, {'y', 6}, {'D', 3}, {'M', 4}, {'L', 4}, {'d', 2}, {'Q', 4}, {'q', 4},
    {'E', 4}, {'F', 1}, {'a', 1}, {'h', 2}, {'K', 2}, {'k', 2}, {'H', 2}, {'m', 2},
    {'s', 2}, {'S', 9}, {'V', 2}, {'z', 4}, {'X', 5}, {'x', 5}, {'Z', 5}};

bool is_number(const Part& part) {
  const std::string_view letters = part.count <= 2 ? "yDdhKkHmsSML" : "yDS";
  return part.letter != 0 && letters.find(part.letter) != letters.npos;
}

bool has_colons(const Part& part) {
  return part.count == 5 || (part.count == 3 && part.letter != 'Z');
}
bool writes_z(const Part& part) {
  return part.letter == 'X' || (part.letter == 'Z' && part.count == 5);
}

std::string offset_text(int64_t offset, const Part& part) {
  const int64_t seconds = std::abs(offset) / kSecondMicros;
  if (part.letter == 'Z' && part.count == 4)
    return offset == 0 ? "GMT" : "GMT" + offset_text(offset, {'x', 5});
  if (offset == 0 && writes_z(part)) return "Z";
  std::string text = str("{}{:02}", offset < 0 ? '-' : '+', seconds / 3600);
  const char* colon = has_colons(part) ? ":" : "";
  if (part.count > 1 || part.letter == 'Z' || seconds / 60 % 60 != 0)
    text += str("{}{:02}", colon, seconds / 60 % 60);
  return part.count >= 4 && seconds % 60 != 0 ? text + str("{}{:02}", colon, seconds % 60) : text;
}

std::string zone_text(const Part& part, int64_t time, const Zone* zone) {
  if (zone == nullptr)
    fail(kInvalidArgument, "a TIMESTAMP_NTZ has no zone for the pattern letter {}", part.letter);
  if (part.letter == 'V') return zone->name();
  if (part.letter != 'z') return offset_text(zone->offset_at(time), part);
  if (zone->name() != "UTC") refuse("the pattern letter z, outside UTC,");
  return part.count < 4 ? "UTC" : "Coordinated Universal Time";
}

std::string field_text(const Part& part, int64_t local) {
  const int64_t days = day_of(local);
  const CivilDate date = civil_from_days(days);
  const int64_t seconds = time_of(local) / kSecondMicros;
  const int64_t hour = seconds / 3600;
  const int quarter = (date.month + 2) / 3;
  const auto padded = [&](int64_t number) { return str("{:0{}}", number, part.count); };
  const auto named = [&](std::string_view name) {
    return std::string(part.count == 4 ? name : name.substr(0, 3));
  };
  switch (part.letter) {
    case 'G':
      return part.count == 4 ? (date.year > 0 ? "Anno Domini" : "Before Christ")
                             : (date.year > 0 ? "AD" : "BC");
    case 'y':
      if (part.count == 2) return padded(std::abs(date.year) % 100);
      return (date.year < 0                                              ? "-"
              : part.count >= 4 && padded(date.year).size() > part.count ? "+"
                                                                         : "") +
             padded(std::abs(date.year));
    case 'D': return padded(days - days_from_civil({date.year, 1, 1}) + 1);
    case 'M':
    case 'L': return part.count <= 2 ? padded(date.month) : named(month_name(date.month));
    case 'd': return padded(date.day);
    case 'Q':
    case 'q':
      if (part.count <= 2) return padded(quarter);
      return part.count == 3
                 ? str("Q{}", quarter)
                 : str("{} quarter", std::array{"1st", "2nd", "3rd", "4th"}[quarter - 1]);
    case 'E': return named(day_name(weekday_of(days)));
    case 'F': return padded((date.day - 1) % 7 + 1);
    case 'a': return hour < 12 ? "AM" : "PM";
    case 'h': return padded((hour + 11) % 12 + 1);
    case 'K': return padded(hour % 12);
    case 'k': return padded(hour == 0 ? 24 : hour);
    case 'H': return padded(hour);
    case 'm': return padded(seconds / 60 % 60);
    case 's': return padded(seconds % 60);
    default: return str("{:06}000", time_of(local) % kSecondMicros).substr(0, part.count);
  }
}

class Reading {
 public:
  explicit Reading(std::string_view text) : text_(text) {}

  // Stops at the end of the parts, or of the optional section that they are in.
  bool take(std::span<const Part>& parts) {
    bool matches = true;
    while (!parts.empty()) {
      const Part& part = std::exchange(parts, parts.subspan(1))[0];
      if (part.letter == ']') break;
      if (part.letter != '[') {
        matches = matches && take_one(part, parts);
      } else if (Reading tried = *this; tried.take(parts)) {
        *this = tried;
      }
    }
    return matches;
  }

  std::optional<WrittenTime> finish() const {
    const auto field = [&](char letter, int64_t fallback) {
      return fields_.contains(letter) ? fields_.at(letter) : fallback;
    };
    const int64_t year = field('y', 1970);
    auto days = valid_date(year, field('M', 1), field('d', 1));
    if (days && fields_.contains('D')) {
      days = days_from_civil({year, 1, 1}) + field('D', 1) - 1;
      const CivilDate date = civil_from_days(*days);
      if (date.year != year || field('M', date.month) != date.month ||
          field('d', date.day) != date.day)
        return std::nullopt;
    }
    const int64_t half = field('a', field('H', 0) / 12);
    const int64_t hour = field('H', field('K', 0) + 12 * half);
    if (!days || !text_.empty() || hour > 23 || hour / 12 != half || field('K', 0) > 11 ||
        field('m', 0) > 59 || field('s', 0) > 59)
      return std::nullopt;
    const int64_t seconds = hour * 3600 + field('m', 0) * 60 + field('s', 0);
    return WrittenTime{
        exact_sum(exact_product(*days, kDayMicros), seconds * kSecondMicros + field('S', 0)),
        zone_};
  }

 private:
  bool accept(std::string_view word) {
    return equals_ignoring_case(text_.substr(0, word.size()), word) &&
           (text_.remove_prefix(word.size()), true);
  }

  bool set(char letter, int64_t value) {
    return fields_.emplace(letter, value).first->second == value;
  }

  bool take_number(const Part& part, std::span<const Part> following) {
    const bool is_year = part.letter == 'y' && part.count != 2;
    const bool is_negative = is_year && accept("-");
    const bool has_sign = is_negative || (is_year && part.count >= 4 && accept("+"));
    size_t digits = std::ranges::find_if_not(text_, is_digit) - text_.begin();
    const bool is_fixed = part.count > 1 && !is_year && part.letter != 'S' &&
                          !(part.letter == 'D' && part.count == 2);
    // A number of no fixed width leaves their digits to those that touch it.
    for (size_t i = 0;
         !is_fixed && part.letter != 'S' && i < following.size() && is_number(following[i]) &&
         following[i].count > 1 && following[i].letter != 'S';
         ++i)
      digits -= std::min(digits, following[i].count);
    if (is_fixed || part.letter == 'S') digits = std::min(digits, part.count);
    if (digits < (part.letter == 'S' ? 1 : part.count) || digits > 10 ||
        (is_year && part.count >= 4 && digits > part.count && !has_sign))
      return false;
    const std::string written(std::exchange(text_, text_.substr(digits)).substr(0, digits));
    const int64_t number =
        parse_number<int64_t>(part.letter == 'S' ? (written + "00000").substr(0, 6) : written)
            .value();
    switch (part.letter) {
      case 'y': return set('y', is_negative ? -number : part.count == 2 ? 2000 + number : number);
      case 'L': return set('M', number);
      case 'h': return number >= 1 && number <= 12 && set('K', number % 12);
      case 'k': return number >= 1 && number <= 24 && set('H', number % 24);
      default: return set(part.letter, number);
    }
  }

  bool take_zone(const Part& part) {
    if (part.letter == 'V' || part.letter == 'z') {
      const size_t end = std::min(text_.find_first_of(" ]"), text_.size());
      zone_ = Zone::find(std::exchange(text_, text_.substr(end)).substr(0, end));
      return zone_.has_value();
    }
    // The longest start that the part would have written.
    for (size_t size = std::min<size_t>(text_.size(), 12); size > 0; --size) {
      zone_ = Zone::find(to_upper(text_.substr(0, size)));
      const int64_t offset = zone_ ? zone_->offset_at(0) : 0;
      const Part numeric{'x', part.letter == 'Z' && part.count < 4 ? 2 : part.count};
      if (zone_ && (accept(offset_text(offset, part)) || accept(offset_text(offset, numeric))))
        return true;
    }
    return false;
  }

  bool take_one(const Part& part, std::span<const Part> following) {
    if (part.letter == 0) return accept(part.text);
    if (is_number(part)) return take_number(part, following);
    switch (part.letter) {
      case 'M':
      case 'L':
        for (int month = 1; month <= 12; ++month) {
          if (accept(month_name(month).substr(0, part.count == 4 ? std::string_view::npos : 3)))
            return set('M', month);
        }
        return false;
      case 'a': return accept("AM") ? set('a', 0) : accept("PM") && set('a', 1);
      case 'G': refuse("reading the pattern letter G");
      case 'E':
      case 'F':
      case 'Q':
      case 'q':
        fail(kInvalidArgument, "the pattern letter {} can only be written, not read", part.letter);
      default: return take_zone(part);
    }
  }

  std::string_view text_;
  std::map<char, int64_t> fields_;
  std::optional<Zone> zone_;
};

}  // namespace

DatePattern::DatePattern(std::string_view pattern) {
  const auto invalid = [&](std::string_view why) {
    fail(kInvalidArgument, "the pattern {} is invalid: {}", excerpt(pattern), why);
  };
  int depth = 0;
  for (size_t at = 0; at < pattern.size();) {
    const char c = pattern[at];
    if (is_letter(c)) {
      const size_t count = std::min(pattern.find_first_not_of(c, at), pattern.size()) - at;
      if (c == 'O') refuse("the pattern letter O");
      const auto* known = std::ranges::find(kLetters, c, &std::pair<char, size_t>::first);
      if (known == std::end(kLetters) || count > known->second || (c == 'V' && count == 1))
        invalid(str("Spark has no field {}", pattern.substr(at, count)));
      parts_.push_back({c, count});
      at += count;
    } else if (c == '\'') {
      std::string text;
      for (++at; at == pattern.size() || pattern[at] != '\'' || pattern.substr(at, 2) == "''";
           ++at) {
        if (at == pattern.size()) invalid("a quote is never closed");
        text += pattern[at];
        at += pattern[at] == '\'' ? 1 : 0;
      }
      parts_.push_back({0, 0, text.empty() ? "'" : text});
      ++at;
    } else {
      depth += (c == '[') - (c == ']');
      if (depth < 0 || depth > 16 || c == '{' || c == '}' || c == '#')
        invalid(str("{} needs quotes", c));
      parts_.push_back(c == '[' || c == ']' ? Part{c} : Part{0, 0, {c}});
      ++at;
    }
  }
}

std::string DatePattern::format(int64_t time, const Zone* zone) const {
  const int64_t local = zone != nullptr ? zone->to_local(time) : time;
  std::string text;
  for (const Part& part : parts_) {
    if (!is_letter(part.letter)) {
      text += part.text;
    } else {
      text += std::string_view("VzXxZ").find(part.letter) != std::string_view::npos
                  ? zone_text(part, time, zone)
                  : field_text(part, local);
    }
  }
  return text;
}

std::optional<WrittenTime> DatePattern::parse(std::string_view text) const {
  Reading reading(text);
  std::span<const Part> parts = parts_;
  return reading.take(parts) ? reading.finish() : std::nullopt;
}

std::string_view month_name(int month) {
  constexpr std::string_view kNames[] = {"January",   "February", "March",    "April",
                                         "May",       "June",     "July",     "August",
                                         "September", "October",  "November", "December"};
  return kNames[month - 1];
}

std::string_view day_name(int weekday) {
  constexpr std::string_view kNames[] = {"Monday", "Tuesday",  "Wednesday", "Thursday",
                                         "Friday", "Saturday", "Sunday"};
  return kNames[weekday];
}

}  // namespace nunatak::spark
