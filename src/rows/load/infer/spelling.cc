#include "rows/load/infer/spelling.h"

#include <algorithm>

#include "kernel/base/text.h"

namespace nunatak {
namespace {

bool take_prefix(std::string_view& text, std::string_view prefix) {
  const bool is_there = text.starts_with(prefix);
  if (is_there) text.remove_prefix(prefix.size());
  return is_there;
}

bool take_suffix(std::string_view& text, std::string_view suffix) {
  const bool is_there = text.ends_with(suffix);
  if (is_there) text.remove_suffix(suffix.size());
  return is_there;
}

// An unsigned number whose fraction follows `mark`. Empty if it is none.
std::string read_grouped(std::string_view text, char mark, bool& is_weak) {
  const std::string_view other_mark = mark == '.' ? "," : ".";
  std::string number(take_digits(text));
  std::string_view separator;
  for (const std::string_view each :
       {other_mark, {" "}, {"'"}, {"\u00A0"}, {"\u202F"}, {"\u2019"}}) {
    if (text.starts_with(each)) separator = each;
  }
  if (!separator.empty() && (number.empty() || number.size() > 3 || number[0] == '0')) return "";
  int groups = 0;
  for (; !separator.empty() && take_prefix(text, separator); ++groups) {
    const std::string_view group = take_digits(text);
    if (group.size() != 3) return "";
    number += group;
  }
  const bool has_fraction = take_prefix(text, {&mark, 1});
  if (has_fraction) {
    const std::string_view fraction = take_digits(text);
    if (fraction.empty()) return "";
    (number += '.') += fraction;
  }
  const bool has_exponent = groups == 0 && (text.starts_with('e') || text.starts_with('E')) &&
                            parse_number<int>(text.substr(1));
  if (number.empty() || (!text.empty() && !has_exponent)) return "";
  is_weak |= !has_fraction && (separator == " " || (separator == "." && groups > 1));
  return number += text;
}

bool is_among(std::string_view text, std::initializer_list<std::string_view> words) {
  return std::ranges::any_of(words, [&](std::string_view word) {
    return word.size() == text.size() && equals_ignoring_case(text, word);
  });
}

bool has_unit(std::string_view text) {
  take_prefix(text, "-");
  for (const std::string_view unit : {"$", "\u20AC", "\u00A3", "\u00A5", "%", "kr"}) {
    if (take_prefix(text, unit) || take_suffix(text, unit)) return bool(spell_number(trim(text)));
  }
  return false;
}

}  // namespace

std::string_view take_digits(std::string_view& text) {
  const size_t count = std::ranges::find_if_not(text, is_digit) - text.begin();
  return std::exchange(text, text.substr(count)).substr(0, count);
}

Spelled spell_number(std::string_view text) {
  Spelled spelled;
  std::string_view sign;
  if (take_prefix(text, "-") || take_prefix(text, "\u2212")) {
    sign = "-";
  } else if (take_prefix(text, "+")) {
    sign = "+";
  } else if (take_suffix(text, "-") ||
             (text.ends_with(')') && take_prefix(text, "(") && take_suffix(text, ")"))) {
    sign = "-";
    spelled.is_weak = true;
  }
  if (text.empty() || !is_digit(text.back())) return {};
  for (const int convention : {0, 1}) {
    std::string& reading = spelled.readings[convention];
    reading = read_grouped(text, ".,"[convention], spelled.is_weak);
    if (!reading.empty()) reading.insert(0, sign);
  }
  return spelled;
}

// Spreadsheets write these in their user's language.
std::optional<bool> spell_boolean(std::string_view text) {
  if (is_among(text,
               {"true", "yes", "y", "t", "wahr", "vrai", "verdadero", "verdadeiro", "vero"})) {
    return true;
  }
  if (is_among(text, {"false", "no", "n", "f", "falsch", "faux", "falso"})) return false;
  return std::nullopt;
}

bool is_null_word(std::string_view text) {
  return text.empty() || (text.size() <= 6 && !is_digit(text[0]) &&
                          is_among(text, {"null", "na", "n/a", "#n/a", "<na>", "none", "nil", "nat",
                                          "\\n", "(null)"}));
}

std::string_view spelling_advice(std::string_view text) {
  text = trim(text);
  for (const std::string_view format : {"%d/%m/%y", "%d-%b-%y", "%d.%m.%y", "%d-%m-%y"}) {
    const bool is_like_version = format[2] != '/' && format[4] == 'm' && text.size() < 8;
    if (is_like_version || !date_in_format(format, text, nullptr)) continue;
    return "its year has two digits, so give `date_format`, such as %d/%m/%y";
  }
  return has_unit(text) ? "a number cannot have a unit or a currency sign" : "";
}

}  // namespace nunatak
