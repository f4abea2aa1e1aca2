// The names that Spark gives to columns without an alias.

#include "kernel/base/text.h"
#include "sql/spark/binder/function.h"

namespace nunatak::spark {
namespace {

struct Shown {
  std::string_view name;
  size_t arguments;  // 0 for any number.
  std::string_view pattern;
};

constexpr Shown kShown[] = {{"not", 1, "(NOT {0})"},
                            {"unary -", 1, "(- {0})"},
                            {"unary +", 1, "(+ {0})"},
                            {"positive", 1, "(+ {0})"},
                            {"~", 1, "~{0}"},
                            {"isnull", 1, "({0} IS NULL)"},
                            {"isnotnull", 1, "({0} IS NOT NULL)"},
                            {"[]", 2, "{0}[{1}]"},
                            {"like", 2, "{0} LIKE {1}"},
                            {"like", 3, "{0} LIKE {1} ESCAPE '{2}'"},
                            {"div", 2, "({0} div {1})"},
                            {"if", 3, "(IF({*}))"},
                            {"||", 0, "concat({*})"},
                            {"extract", 2, "extract({0} FROM {1})"},
                            {"log", 1, "LOG(E(), {0})"},
                            {"trim", 2, "TRIM(BOTH {0} FROM {1})"},
                            {"ltrim", 2, "TRIM(LEADING {0} FROM {1})"},
                            {"rtrim", 2, "TRIM(TRAILING {0} FROM {1})"},
                            {"curdate", 0, "current_date()"},
                            {"array_agg", 1, "collect_list({0})"},
                            {"rank", 0, "RANK()"},
                            {"dense_rank", 0, "DENSE_RANK()"},
                            {"percent_rank", 0, "PERCENT_RANK()"},
                            {"from_json", 0, "from_json({0})"},
                            {"to_json", 0, "to_json({0})"},
                            {"first", 0, "first({0})"},
                            {"last", 0, "last({0})"},
                            {"first_value", 0, "first_value({0})"},
                            {"last_value", 0, "last_value({0})"},
                            {"any_value", 0, "any_value({0})"},
                            {"log10", 1, "LOG10({0})"},
                            {"current_database", 0, "current_schema()"}};

constexpr std::string_view kInCapitals =
    " acos acosh asin asinh atan atan2 atanh cbrt ceil cos cosh cot csc degrees e exp expm1 floor "
    "hypot log log1p log2 pi power "
    "radians rlike regexp regexp_like sec signum sin sinh sqrt tan tanh ";

std::string case_text(const TypedList& arguments) {
  std::string text = "CASE";
  for (size_t i = 0; i < arguments.size(); ++i)
    text += str(" {} {}",
                i % 2 == 1                 ? "THEN"
                : i + 1 < arguments.size() ? "WHEN"
                                           : "ELSE",
                arguments[i].text);
  return text + " END";
}

}  // namespace

std::string call_text(const std::string& name, const TypedList& arguments, bool is_distinct) {
  if (name == "[]" && arguments[0].type.kind == kStruct)
    return arguments[0].text + "." + arguments[1].text;
  for (const Shown& shown : kShown) {
    if (shown.name != name || (shown.arguments != 0 && shown.arguments != arguments.size()))
      continue;
    std::string text;
    for (size_t at = 0; at < shown.pattern.size(); ++at) {
      const char c = shown.pattern[at];
      if (c == '{') at += 2;
      text += c != '{'                       ? std::string(1, c)
              : shown.pattern[at - 1] == '*' ? joined_text(arguments)
                                             : arguments.at(shown.pattern[at - 1] - '0').text;
    }
    return text;
  }
  if (name == "case") return case_text(arguments);
  if (name == "in")
    return str("({} IN ({}))", arguments[0].text, joined_text(std::span(arguments).subspan(1)));
  if (name == "and" || name == "or" || !is_letter(name[0])) {
    std::string text(arguments.size() - 1, '(');
    text += arguments[0].text;
    for (const Typed& next : std::span(arguments).subspan(1))
      text += str(" {} {})", to_upper(name), next.text);
    return text;
  }
  const bool is_in_capitals = kInCapitals.find(" " + name + " ") != kInCapitals.npos;
  return str("{}({}{})", is_in_capitals ? to_upper(name) : name, is_distinct ? "DISTINCT " : "",
             joined_text(arguments));
}

}  // namespace nunatak::spark
