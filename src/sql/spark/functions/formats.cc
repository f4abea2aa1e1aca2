// Numbers as text for people.

#include "sql/spark/functions/families.h"
#include "sql/spark/values/regex.h"

namespace nunatak::spark {
namespace {

constexpr int kMaxWidth = 10'000;

// The text has no sign.
std::string with_commas(std::string number) {
  for (auto at = static_cast<int64_t>(std::min(number.find('.'), number.size())) - 3; at > 0;
       at -= 3)
    number.insert(at, ",");
  return number;
}

// Of java.text.DecimalFormat's, those like #,##0.0#.
struct NumberPattern {
  NumberPattern(std::string_view text, bool is_written) {
    thread_local Regex form(R"(^(#*,(?=[#0]{3}(?![#0])))?#*(0*)(?:\.(0*)(#*))?\z)");
    form.start(text);
    if (!form.find_next() || text.empty() || (is_written && text.ends_with('.')) ||
        text.starts_with(".#"))
      refuse("the pattern {} of format_number", excerpt(text));
    has_commas = !form.group(1).empty();
    min_decimals = form.group(3).size();
    max_decimals = static_cast<int>(min_decimals + form.group(4).size());
    min_whole = std::max<size_t>(form.group(2).size(), min_decimals == 0 ? 1 : 0);
  }

  std::string apply(std::string number) const {
    const size_t point = std::min(number.find('.'), number.size());
    std::string fraction = number.substr(std::min(point + 1, number.size()));
    while (fraction.size() > min_decimals && fraction.ends_with('0')) fraction.pop_back();
    number.resize(number.starts_with('0') ? 0 : point);
    number.insert(0, min_whole - std::min(min_whole, number.size()), '0');
    return (has_commas ? with_commas(std::move(number)) : number) +
           (fraction.empty() ? "" : "." + fraction);
  }

  bool has_commas = false;
  size_t min_whole = 0;
  size_t min_decimals = 0;
  int max_decimals = 0;
};

Value format_number(const Row& r) {
  const bool has_pattern = r.type(1).kind == kString;
  if (!has_pattern && r.integer(1) < 0) return {};
  const NumberPattern pattern(
      has_pattern ? r.text(1) : "#,##0." + std::string(std::min<int64_t>(r.integer(1), 340), '0'),
      has_pattern);
  const int digits = pattern.max_decimals;
  if (r.type(0).is_floating() && !std::isfinite(r.real(0)))
    return std::isnan(r.real(0)) ? "NaN" : r.real(0) > 0 ? "∞" : "-∞";
  std::string given =
      r.type(0).is_floating() ? floating_text(r.real(0)) : decimal_text(r.decimal(0));
  const bool is_negative = given.starts_with('-');
  given.erase(0, is_negative ? 1 : 0);
  std::string out = round_text(given, digits, Rounding::kHalfEven);
  // A double that only seems to lie halfway goes to the side that it is on.
  if (r.type(0).is_floating() && round_text(given, digits + 1, Rounding::kDown).ends_with('5') &&
      std::abs(r.real(0)) < 1e15)
    out = str("{:.{}f}", std::abs(r.real(0)), digits);
  return (is_negative ? "-" : "") + pattern.apply(std::move(out));
}

// One % of java.util.Formatter.
struct Conversion {
  // Takes it off the front of `rest`, which follows the %.
  explicit Conversion(std::string_view& rest) {
    const auto take = [&](std::string_view set) {
      const size_t size = std::min(rest.find_first_not_of(set), rest.size());
      return std::exchange(rest, rest.substr(size)).substr(0, size);
    };
    constexpr std::string_view kDigits = "0123456789";
    if (const size_t end = rest.find_first_not_of(kDigits);
        end > 0 && end != rest.npos && rest[end] == '$') {
      argument = parse_number<size_t>(take(kDigits));
      rest.remove_prefix(1);
    }
    flags = take("-+ 0,");
    width = parse_number<int>(take(kDigits)).value_or(0);
    if (!take(".").empty()) precision = parse_number<int>(take(kDigits));
    if (rest.empty() || width > kMaxWidth || precision > kMaxWidth)
      fail(kInvalidArgument, "a % in the format is unfinished, or too wide");
    letter = std::exchange(rest, rest.substr(1))[0];
  }

  bool has(char flag) const { return flags.find(flag) != flags.npos; }

  std::string padded(std::string body, const std::string& sign = "") const {
    const auto missing = static_cast<size_t>(
        std::max<int64_t>(0, width - static_cast<int64_t>(utf16_size(body) + sign.size())));
    if (letter < 'a') body = to_upper(body);
    if (has('0')) return sign + std::string(missing, '0') + body;
    return has('-') ? sign + body + std::string(missing, ' ')
                    : std::string(missing, ' ') + sign + body;
  }

  std::string number(std::string size, bool is_negative) const {
    return padded(has(',') ? with_commas(std::move(size)) : std::move(size), is_negative ? "-"
                                                                             : has('+')  ? "+"
                                                                             : has(' ')  ? " "
                                                                                         : "");
  }

  std::string apply(const Value& value, const DataType& type, const Zone& zone) const {
    const char kind = to_lower({&letter, 1})[0];
    const bool is_plain = !has('0') && !has(',') && !has('+') && !has(' ');
    if (kind == 'b' && is_plain)
      return padded(value.is_null() || value == Value(false) ? "false" : "true");
    if (is_plain &&
        (value.is_null() ||
         (kind == 's' && (type.is_numeric() || type.kind == kString || type.kind == kBoolean))))
      return padded(std::string(first_code_points(type.kind == kDecimal && !value.is_null()
                                                      ? scientific_text(decimal_of(value, type))
                                                      : text_of(value, type, zone),
                                                  precision.value_or(INT32_MAX))));
    if (!value.is_null() && type.is_integral() && !precision) {
      const int64_t whole = value.integer();
      const int unused = 64 - (8 << (static_cast<int>(type.kind) - static_cast<int>(kByte)));
      const uint64_t bits = static_cast<uint64_t>(whole) << unused >> unused;
      if (letter == 'd') return number(std::to_string(whole).substr(whole < 0 ? 1 : 0), whole < 0);
      if ((kind == 'x' || letter == 'o') && flags.find_first_of("+ ,") == flags.npos)
        return padded(kind == 'x' ? str("{:x}", bits) : str("{:o}", bits));
    }
    if (letter == 'f' && !value.is_null() && type.is_floating() && !std::isfinite(value.real()) &&
        is_plain)
      return padded(floating_text(value.real()));
    if (letter == 'f' && !value.is_null() && type.is_floating() && std::isfinite(value.real()))
      return number(round_text(floating_text(std::abs(value.real())), precision.value_or(6),
                               Rounding::kHalfUp),
                    std::signbit(value.real()));
    refuse("%{}{} for this value of type {}", flags, letter, type.to_sql());
  }

  std::optional<size_t> argument;
  std::string_view flags;
  int width = 0;
  std::optional<int> precision;
  char letter = 0;
};

Value format_string(const Row& r) {
  if (r[0].is_null()) return {};
  std::string out;
  size_t next = 1;
  for (std::string_view rest = r.text(0); !rest.empty();) {
    if (const char c = std::exchange(rest, rest.substr(1))[0]; c != '%') {
      out += c;
      continue;
    }
    const Conversion conversion(rest);
    if (conversion.letter == '%' || conversion.letter == 'n') {
      out += conversion.letter == 'n' ? "\n" : conversion.padded("%");
      continue;
    }
    const size_t i = conversion.argument ? *conversion.argument : next++;
    if (i == 0 || i >= r.size())
      fail(kInvalidArgument, "the format {} has no argument {}", excerpt(r.text(0)), i);
    out += conversion.apply(r[i], r.type(i), r.zone());
  }
  return out;
}

}  // namespace

Functions format_functions() {
  return {
      {"format_number", "numeric, int|string", "string", format_number},
      {"format_string, printf", "string, any...", "string", lenient(format_string)},
  };
}

}  // namespace nunatak::spark
