#include <unicode/bytestream.h>
#include <unicode/casemap.h>
#include <unicode/stringoptions.h>
#include <unicode/uchar.h>

#include <numeric>

#include "sql/spark/functions/families.h"

namespace nunatak::spark {
namespace {

using Letters = std::vector<std::string_view>;

// Code points of a string, or the bytes of a binary.
Letters letters_of(const Row& r, size_t i) {
  Letters letters;
  for (std::string_view rest = r.text(i); !rest.empty(); rest.remove_prefix(letters.back().size()))
    letters.push_back(r.type(i).kind == kBinary ? rest.substr(0, 1) : first_code_points(rest, 1));
  return letters;
}

std::string joined(std::span<const std::string_view> letters) {
  std::string all;
  for (const std::string_view letter : letters) all += letter;
  return all;
}

std::string substring(const Letters& letters, int64_t position, int64_t length) {
  const int64_t size = std::ssize(letters);
  const int64_t first = position > 0 ? position - 1 : position < 0 ? size + position : 0;
  const int64_t begin = std::clamp<int64_t>(first, 0, size);
  const int64_t end = std::clamp<int64_t>(first + length, begin, size);
  return joined(std::span(letters).subspan(begin, end - begin));
}

Typed bind_substring(Call& call) {
  const auto is_at_least = [&](size_t i, int64_t least) {
    return call[i].constant && !call[i].constant->is_null() && call[i].constant->integer() >= least;
  };
  if (call.type(0).kind == kString && is_at_least(1, 1) && is_at_least(2, 0))
    return call.sql(kString, "substring({0}, {1}, {2})");
  return call.kernel(call.type(0), [](const Row& r) -> Value {
    return substring(letters_of(r, 0), r.integer(1), r.integer(2));
  });
}

template <bool kUpper>
std::string in_case(std::string_view given) {
  if (std::ranges::all_of(given, [](char c) { return (c & 0x80) == 0; }))
    return kUpper ? to_upper(given) : to_lower(given);
  std::string out;
  icu::StringByteSink<std::string> sink(&out);
  UErrorCode status = U_ZERO_ERROR;
  kUpper ? icu::CaseMap::utf8ToUpper("", 0, given, sink, nullptr, status)
         : icu::CaseMap::utf8ToLower("", 0, given, sink, nullptr, status);
  return out;
}

Value capitalize(const Row& r) {
  std::vector<std::string> words = split(r.text(0), ' ');
  for (std::string& word : words) {
    const std::string first(first_code_points(word, 1));
    std::string title;
    icu::StringByteSink<std::string> sink(&title);
    UErrorCode status = U_ZERO_ERROR;
    if ((first[0] & 0x80) != 0)
      icu::CaseMap::utf8ToTitle("", U_TITLECASE_WHOLE_STRING, nullptr, first, sink, nullptr,
                                status);
    word = (title.empty() ? to_upper(first) : title) +
           in_case<false>(word).substr(in_case<false>(first).size());
  }
  return join(words, " ");
}

template <bool kLeft>
Value pad(const Row& r) {
  const Letters letters = letters_of(r, 0);
  const Letters filling = letters_of(r, 2);
  const size_t length = checked_size(r.integer(1));
  if (length <= letters.size() || filling.empty())
    return substring(letters, 1, static_cast<int64_t>(length));
  std::string added;
  for (size_t i = 0; i < length - letters.size(); ++i) added += filling[i % filling.size()];
  return kLeft ? added + r.text(0) : r.text(0) + added;
}

Typed concat(Call& call) {
  const auto all_are = [&](Kind kind) {
    return std::ranges::all_of(call.arguments,
                               [&](const Typed& one) { return one.type.kind == kind; });
  };
  if (call.size() == 0) return call.compiler.constant(kString, "");
  if (all_are(kArray)) return call.apply("flatten", {call.apply("array", call.arguments)});
  const DataType type = all_are(kBinary) ? kBinary : kString;
  for (size_t i = 0; i < call.size(); ++i) {
    if (call.type(i).is_nested()) call.fail_types();
    call.cast(i, type);
  }
  return {type, str("({})", joined_sql(call.arguments, " || "))};
}

Typed concat_with(Call& call) {
  for (size_t i = 1; i < call.size(); ++i) {
    const DataType type = call.type(i).kind == kArray ? DataType::array_of(kString) : kString;
    if (!can_assign(call.type(i), type)) call.fail_types();
    call.cast(i, type);
  }
  return call.kernel(
      kString, lenient([](const Row& r) {
        std::vector<std::string> parts;
        for (size_t i = 1; i < r.size(); ++i) {
          for (const Value& item : r[i].is<List>() ? std::span(r.list(i)) : std::span(&r[i], 1)) {
            if (!item.is_null()) parts.push_back(item.bytes());
          }
        }
        return r[0].is_null() ? Value() : join(parts, r.text(0));
      }));
}

Value locate(const Row& r) {
  if (r[2].is_null()) return 0;
  if (r[0].is_null() || r[1].is_null()) return {};
  if (r.integer(2) < 1 || r.text(0).empty()) return r.integer(2) < 1 ? 0 : 1;
  const std::string_view all = r.text(1);
  const size_t at = all.find(r.text(0), first_code_points(all, r.integer(2) - 1).size());
  return at == all.npos ? 0 : count(count_code_points(all.substr(0, at)) + 1);
}

Value substring_index(const Row& r) {
  const std::string_view all = r.text(0);
  const std::string& mark = r.text(1);
  const int64_t wanted = r.integer(2);
  if (mark.empty() || wanted == 0) return "";
  size_t at = wanted > 0 ? all.npos : all.size();
  for (int64_t i = 0; i < std::abs(wanted); ++i) {
    at = wanted > 0 ? all.find(mark, at + 1) : at == 0 ? all.npos : all.rfind(mark, at - 1);
    if (at == all.npos) return r[0];
  }
  return text(wanted > 0 ? all.substr(0, at) : all.substr(at + mark.size()));
}

Value split_part(const Row& r) {
  const std::string& mark = r.text(1);
  if (r.integer(2) == 0) fail(kInvalidArgument, "split_part counts from 1, so there is no part 0");
  std::vector<std::string_view> parts;
  std::string_view rest = r.text(0);
  for (size_t at; !mark.empty() && (at = rest.find(mark)) != rest.npos;
       rest.remove_prefix(at + mark.size()))
    parts.push_back(rest.substr(0, at));
  parts.push_back(rest);
  const int64_t place = r.integer(2) > 0 ? r.integer(2) - 1 : std::ssize(parts) + r.integer(2);
  return place >= 0 && place < std::ssize(parts) ? text(parts[place]) : "";
}

Value translate_letters(const Row& r) {
  const Letters from = letters_of(r, 1);
  const Letters to = letters_of(r, 2);
  std::string out;
  for (const std::string_view letter : letters_of(r, 0)) {
    const size_t place = std::ranges::find(from, letter) - from.begin();
    out += place == from.size() ? letter : place < to.size() ? to[place] : "";
  }
  return out;
}

Value levenshtein(const Row& r) {
  const Letters b = letters_of(r, 1);
  std::vector<int64_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const std::string_view letter : letters_of(r, 0)) {
    int64_t diagonal = row[0]++;
    for (size_t j = 1; j < row.size(); ++j)
      diagonal = std::exchange(
          row[j], std::min({row[j] + 1, row[j - 1] + 1, diagonal + (letter == b[j - 1] ? 0 : 1)}));
  }
  return r.size() > 2 && row.back() > r.integer(2) ? -1 : row.back();
}

Value soundex(const Row& r) {
  constexpr std::string_view kCodes =
      "01230127022455012623017202";  // 7 for the letters that part nothing.
  const std::string word = to_upper(r.text(0));
  if (word.empty() || !is_letter(word[0])) return r[0];
  std::string out(1, word[0]);
  char last = kCodes[word[0] - 'A'];
  for (const char c : word.substr(1)) {
    const char code = is_letter(c) ? kCodes[c - 'A'] : '0';
    if (code != '7' && std::exchange(last, code) != code && code != '0') out += code;
  }
  out.resize(4, '0');
  return out;
}

Value mask(const Row& r) {
  for (size_t i = 1; i < r.size(); ++i) {
    if (!r[i].is_null() && count_code_points(r.text(i)) != 1)
      fail(kInvalidArgument, "mask takes single characters");
  }
  if (r[0].is_null()) return {};
  std::string out;
  for (const std::string_view letter : letters_of(r, 0)) {
    std::string_view rest = letter;
    const int8_t category = u_charType(static_cast<UChar32>(take_code_point(rest)));
    const Value& with = r[category == U_UPPERCASE_LETTER       ? 1
                          : category == U_LOWERCASE_LETTER     ? 2
                          : category == U_DECIMAL_DIGIT_NUMBER ? 3
                                                               : 4];
    out += with.is_null() ? letter : with.bytes();
  }
  return out;
}

Value passes_luhn(const Row& r) {
  const std::string& digits = r.text(0);
  int sum = 0;
  for (size_t i = 0; i < digits.size(); ++i) {
    const int value = (digits[digits.size() - 1 - i] - '0') * static_cast<int>(1 + i % 2);
    sum += value / 10 + value % 10;
  }
  return !digits.empty() && std::ranges::all_of(digits, is_digit) && sum % 10 == 0;
}

Value repeated(std::string_view unit, int64_t times) {
  std::string out;
  for (const size_t size = checked_size(Int128{times} * unit.size()); out.size() < size;)
    out += unit;
  return out;
}

// On two binaries these compare bytes, and else text.
template <auto kTest>
Typed text_test(Call& call) {
  if (call.type(0).kind == kBinary && call.type(1).kind == kBinary)
    return call.kernel(kBoolean, [](const Row& r) -> Value { return kTest(r.text(0), r.text(1)); });
  for (const size_t i : {0, 1}) call.cast(i, kString);
  return {kBoolean, str("{}({})",
                        call.name == "startswith" ? "prefix"
                        : call.name == "endswith" ? "suffix"
                                                  : "contains",
                        joined_sql(call.arguments))};
}

}  // namespace

Functions string_functions() {
  using Text = const std::string&;
  return {
      {"concat, ||", "any...", "", concat},
      {"concat_ws", "string, any...", "", concat_with},
      {"length, len, char_length, character_length", "string", "int", "length({0})"},
      {"length, len, char_length, character_length, octet_length", "binary", "int",
       "octet_length({0})"},
      {"octet_length", "string", "int", "strlen({0})"},
      {"bit_length", "string|binary", "int",
       [](const Row& r) { return count(8 * r.text(0).size()); }},
      {"upper, ucase", "string", "string",
       [](const Row& r) -> Value { return in_case<true>(r.text(0)); }},
      {"lower, lcase", "string", "string",
       [](const Row& r) -> Value { return in_case<false>(r.text(0)); }},
      {"initcap", "string", "string", capitalize},
      {"substr, substring", "string|binary, int, int=2147483647", "", bind_substring},
      {"left", "string|binary, int", "0",
       [](const Row& r) -> Value { return substring(letters_of(r, 0), 1, r.integer(1)); }},
      {"right", "string, int", "0",
       [](const Row& r) -> Value {
         return r.integer(1) <= 0 ? "" : substring(letters_of(r, 0), -r.integer(1), INT32_MAX);
       }},
      {"overlay", "string|binary, string|binary, int, int=-1", "",
       [](Call& c) {
         if (c.type(0) != c.type(1)) c.fail_types();
         return c.kernel(c.type(0), [](const Row& r) -> Value {
           const Letters letters = letters_of(r, 0);
           const int64_t length = r.integer(3) >= 0 ? r.integer(3) : std::ssize(letters_of(r, 1));
           return substring(letters, 1, static_cast<int32_t>(r.integer(2) - 1)) + r.text(1) +
                  substring(letters, static_cast<int32_t>(r.integer(2) + length), INT32_MAX);
         });
       }},
      {"trim, btrim", "string", "string", "trim({0}, ' ')"},
      {"ltrim", "string", "string", "ltrim({0}, ' ')"},
      {"rtrim", "string", "string", "rtrim({0}, ' ')"},
      {"btrim", "string, string", "string", "trim({0}, {1})"},
      {"trim", "string, string", "string", "trim({1}, {0})"},
      {"ltrim", "string, string", "string", "ltrim({1}, {0})"},
      {"rtrim", "string, string", "string", "rtrim({1}, {0})"},
      {"lpad", "string, int, string=' '", "0", pad<true>},
      {"lpad", "binary, int, binary=X'00'", "0", pad<true>},
      {"rpad", "string, int, string=' '", "0", pad<false>},
      {"rpad", "binary, int, binary=X'00'", "0", pad<false>},
      {"repeat", "string, int", "string",
       [](const Row& r) { return repeated(r.text(0), r.integer(1)); }},
      {"space", "int", "string", [](const Row& r) { return repeated(" ", r.integer(0)); }},
      {"reverse", "string", "string",
       [](const Row& r) -> Value {
         Letters letters = letters_of(r, 0);
         std::ranges::reverse(letters);
         return joined(letters);
       }},
      {"replace", "string, string, string=''", "string", "replace({0}, {1}, {2})"},
      {"translate", "string, string, string", "string", translate_letters},
      {"instr", "string, string", "int", "instr({0}, {1})"},
      {"locate, position", "string, string, int=1", "int", lenient(locate)},
      {"contains", "string|binary, string|binary", "",
       text_test<[](Text a, Text b) { return a.find(b) != a.npos; }>},
      {"startswith", "string|binary, string|binary", "",
       text_test<[](Text a, Text b) { return a.starts_with(b); }>},
      {"endswith", "string|binary, string|binary", "",
       text_test<[](Text a, Text b) { return a.ends_with(b); }>},
      {"find_in_set", "string, string", "int",
       [](const Row& r) {
         const std::vector<std::string> items = split(r.text(1), ',');
         return count((std::ranges::find(items, r.text(0)) - items.begin() + 1) %
                      (items.size() + 1));
       }},
      {"substring_index", "string, string, int", "string", substring_index},
      {"split_part", "string, string, int", "string", split_part},
      {"elt", "int, string, string...", "string", lenient([](const Row& r) {
         if (!r[0].is_null() &&
             (r.integer(0) < 1 || std::cmp_greater_equal(r.integer(0), r.size())))
           fail(kInvalidArgument, "elt has no item {}", r.integer(0));
         return r[0].is_null() ? Value() : r[r.integer(0)];
       })},
      {"ascii", "string", "int",
       [](const Row& r) {
         std::string_view rest = r.text(0);
         return count(rest.empty() ? 0 : take_code_point(rest));
       }},
      {"char, chr", "bigint", "string",
       [](const Row& r) -> Value {
         std::string out;
         if (r.integer(0) >= 0) append_code_point(out, r.integer(0) & 0xFF);
         return out;
       }},
      {"quote", "string", "string", R"('''' || replace({0}, '''', '\''') || '''')"},
      {"levenshtein", "string, string, int?", "int", levenshtein},
      {"soundex", "string", "string", soundex},
      {"mask", "string, string='X', string='x', string='n', string=NULL", "string", lenient(mask)},
      {"luhn_check", "string", "boolean", passes_luhn},
  };
}

}  // namespace nunatak::spark
