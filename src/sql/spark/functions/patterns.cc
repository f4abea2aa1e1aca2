// LIKE and regular expressions.

#include "kernel/base/lexer.h"
#include "sql/spark/functions/families.h"
#include "sql/spark/values/regex.h"

namespace nunatak::spark {
namespace {

// With a backslash for its escape.
Value checked_like(const Row& r) {
  const std::string_view escape = r.text(1);
  std::string out;
  for (std::string_view rest = r.text(0); !rest.empty();) {
    const bool is_escaped = rest.starts_with(escape);
    rest.remove_prefix(is_escaped ? escape.size() : 0);
    const std::string_view letter = first_code_points(rest, 1);
    if (is_escaped && letter != "_" && letter != "%" && letter != escape)
      fail(kInvalidArgument, "in the pattern {} the escape must come before _, % or itself",
           excerpt(r.text(0)));
    if (letter == "\\" || (is_escaped && (letter == "_" || letter == "%"))) out += '\\';
    out += letter;
    rest.remove_prefix(letter.size());
  }
  return out;
}

Typed like(Call& call) {
  const Value escape = call.size() > 2 ? call.constant(2) : "\\";
  if (escape.is_null() || count_code_points(escape.bytes()) != 1)
    fail(kInvalidArgument, "ESCAPE takes one character");
  const Value known = call[1].constant.value_or(Value());
  for (const size_t i : {0, 1}) {
    if (call.name == "ilike") call[i] = call.apply("lower", {call[i]});
  }
  if (!known.is_null() && known.bytes().find(escape.bytes()) == std::string::npos &&
      known.bytes().find('\\') == std::string::npos)
    return {kBoolean, str("({} LIKE {})", call[0].sql, call[1].sql)};
  const Typed pattern = call.compiler.kernel(checked_like, kString,
                                             {call[1], call.compiler.constant(kString, escape)});
  return {kBoolean, str(R"(({} LIKE {} ESCAPE '\'))", call[0].sql, pattern.sql)};
}

// The text is the first argument, and the pattern the second.
Regex& searching(const Row& r) {
  auto& regex = r.compiled<Regex>(1);
  regex.start(r.text(0));
  return regex;
}

List all_matches(const Row& r, int64_t group) {
  List found;
  for (Regex& regex = searching(r); regex.find_next();) found.push_back(text(regex.group(group)));
  return found;
}

Value replace_matches(const Row& r) {
  if (r.integer(3) < 1) fail(kInvalidArgument, "regexp_replace counts positions from 1");
  const std::string_view all = r.text(0);
  const std::string_view before = first_code_points(all, r.integer(3) - 1);
  if (r.integer(3) > 1 && before.size() == all.size()) return r[0];
  return std::string(before) +
         r.compiled<Regex>(1).replace_all(all.substr(before.size()), r.text(2));
}

Value split_text(const Row& r) {
  if (!r.text(1).empty() || r.text(0).empty())
    return texts(r.compiled<Regex>(1).split(r.text(0), r.integer(2)));
  List letters;
  for (std::string_view rest = r.text(0); !rest.empty();
       rest.remove_prefix(letters.back().bytes().size()))
    letters.push_back(
        text(std::ssize(letters) + 1 == r.integer(2) ? rest : first_code_points(rest, 1)));
  return Value(std::move(letters));
}

Value map_of_text(const Row& r) {
  List entries;
  for (const std::string& pair : r.compiled<Regex>(1).split(r.text(0), -1)) {
    const std::vector<std::string> sides = r.compiled<Regex>(2).split(pair, 2);
    entries.insert(entries.end(), {sides[0], sides.size() > 1 ? sides[1] : Value()});
  }
  return checked_map(std::move(entries));
}

}  // namespace

Functions pattern_functions() {
  return {
      {"like, ilike", "string, string, string?", "", like},
      {"rlike, regexp, regexp_like", "string, string", "boolean",
       [](const Row& r) -> Value { return searching(r).find_next(); }},
      {"regexp_extract", "string, string, int=1", "string",
       [](const Row& r) {
         Regex& regex = searching(r);
         return text(regex.find_next() ? regex.group(r.integer(2)) : "");
       }},
      {"regexp_extract_all", "string, string, int=1", "array<string>",
       [](const Row& r) { return Value(all_matches(r, r.integer(2))); }},
      {"regexp_count", "string, string", "int",
       [](const Row& r) { return count(all_matches(r, 0).size()); }},
      {"regexp_substr", "string, string", "string",
       [](const Row& r) {
         Regex& regex = searching(r);
         return regex.find_next() && !regex.group(0).empty() ? text(regex.group(0)) : Value();
       }},
      {"regexp_instr", "string, string, int=0", "int",
       [](const Row& r) -> Value {
         Regex& regex = searching(r);
         return count(regex.find_next() ? utf16_size(r.text(0).substr(0, regex.match_begin())) + 1
                                        : 0);
       }},
      {"regexp_replace", "string, string, string, int=1", "string", replace_matches},
      {"split", "string, string, int=-1", "array<string>", split_text},
      {"str_to_map", "string, string=',', string=':'", "map<string, string>", map_of_text},
  };
}

}  // namespace nunatak::spark
