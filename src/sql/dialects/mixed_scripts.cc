// A script that was plainly written for Spark must not run with another meaning.

#include "kernel/base/error.h"
#include "kernel/base/text.h"
#include "sql/dialects/dialects.h"
#include "sql/syntax/tokens.h"

namespace nunatak::sql {
namespace {

using Kind = Token::Kind;

struct Meanings {
  std::string_view what;
  std::string_view in_spark;
  std::string_view here;
};

constexpr Meanings kFunctions[] = {{"concat", "is NULL if any argument is", "skips NULLs"},
                                   {"regexp_replace", "replaces every match", "replaces the first"},
                                   {"regexp_extract", "gives group 1 by default, by Java's rules",
                                    "gives the whole match by default"},
                                   {"split", "takes a regular expression", "takes plain text"},
                                   {"dayofweek", "gives 1 for a Sunday", "gives 0"},
                                   {"weekday", "gives 0 for a Monday", "gives 1"},
                                   {"monthname", "gives 'Mar'", "gives 'March'"},
                                   {"dayname", "gives 'Mon'", "gives 'Monday'"},
                                   {"date_add", "adds days", "adds an interval"},
                                   {"log", "is the natural logarithm", "is that of base 10"},
                                   {"hash", "is Murmur3", "is another hash"},
                                   {"max_by", "keeps a NULL value", "skips it"},
                                   {"min_by", "keeps a NULL value", "skips it"},
                                   {"array_agg", "skips NULLs", "keeps them"},
                                   {"array_position", "gives 0 for no match", "gives NULL"},
                                   {"element_at", "gives a map's value", "gives a list of it"},
                                   {"to_json", "leaves out null fields", "writes them"},
                                   {"typeof", "gives Spark's names", "gives others"}};

bool is_spelled_for_spark(TokenSpan tokens, size_t at) {
  const Token& token = tokens[at];
  const Token& next = token_at(tokens, at + 1);
  const bool touches = next.offset == token.offset + token.written.size();
  return token.written.starts_with('`') || (token.is("using") && next.is("iceberg")) ||
         (token.is("lateral") && next.is("view")) || (token.is("cache") && next.is("table")) ||
         (token.is("<=") && next.is(">") && touches) ||
         (token.is("set") && next.is("spark") && token_at(tokens, at + 3).is("sql")) ||
         (token.kind == Kind::kNumber && touches &&
          is_any(next, {"l", "s", "y", "d", "f", "bd"})) ||
         (is_any(token, {"named_struct", "nvl"}) && next.is("("));
}

// Whether the ORDER BY at `at` has a key that ascends and does not place its nulls.
bool leaves_nulls_open(TokenSpan tokens, size_t at) {
  for (size_t end = at + 2; end <= tokens.size(); ++end) {
    const Token& token = token_at(tokens, end);
    if (opens_group(token)) end = group_end(tokens, end);
    const bool is_last = end >= tokens.size() || is_any(token, {")", "rows", "range"});
    if ((is_last || token.is(",")) && !token_at(tokens, end - 2).is("nulls") &&
        !token_at(tokens, end - 1).is("desc"))
      return true;
    if (is_last) break;
  }
  return false;
}

std::optional<Meanings> meanings_of(TokenSpan tokens, size_t at) {
  const Token& token = tokens[at];
  const Token& previous = token_at(tokens, at - 1);
  const Token& next = token_at(tokens, at + 1);
  // Neither counts where SHOW CREATE TABLE writes it.
  const bool is_value =
      is_any(previous, {"=", "==", "<>", "!=", "like", "then", "else"}) && !next.is(".");
  if (token.written.starts_with('"') && is_value)
    return Meanings{token.written, "is text", "is a name"};
  const bool describes = is_any(previous, {"comment", "default", "location"}) ||
                         (previous.is("=") && token_at(tokens, at - 2).kind == Kind::kString);
  if (token.written.starts_with('\'') && token.text.find('\\') != token.text.npos && !describes)
    return Meanings{token.written, "has an escape", "has a plain backslash"};
  if (token.is("[") && next.kind == Kind::kNumber &&
      (closes_group(previous) || previous.is_name()) && token_at(tokens, at + 2).is("]") &&
      previous.offset + previous.written.size() == token.offset)
    return Meanings{"an index", "counts from 0", "counts from 1"};
  if (token.is("^")) return Meanings{"^", "is an exclusive or", "is a power"};
  if (!next.is("(") || previous.is(".")) return std::nullopt;
  const size_t end = group_end(tokens, at + 1);
  if (is_any(token, {"cast", "try_cast"}) && end < tokens.size() &&
      !token_at(tokens, at + 2).is("null")) {
    if (is_any(tokens[end - 1], {"tinyint", "smallint", "int", "integer", "bigint", "long"}))
      return Meanings{"a cast to an integer", "drops the fraction", "rounds"};
    if (tokens[end - 1].is("timestamp"))
      return Meanings{"a cast to TIMESTAMP", "gives an instant", "gives a time with no zone"};
  }
  for (size_t inner = at; token.is("over") && inner < std::min(end, tokens.size()); ++inner) {
    if (tokens[inner].is("order") && leaves_nulls_open(tokens, inner))
      return Meanings{"a window's ORDER BY", "puts NULLs first", "puts them last"};
  }
  const auto* function =
      std::ranges::find_if(kFunctions, [&](const Meanings& one) { return token.is(one.what); });
  return function == std::end(kFunctions) ? std::nullopt : std::optional(*function);
}

}  // namespace

void refuse_mixed_script(const Lexer& script) {
  Tokens tokens;
  // What cannot be read is the parser's to report.
  tolerating({kInvalidArgument}, [&] {
    for (Lexer lexer = script; !lexer.at_end() && !(lexer.at("dialect") &&
                                                    token_at(tokens, tokens.size() - 1).is("set"));)
      tokens.push_back(lexer.take());
  });
  size_t marked = 0;
  while (marked < tokens.size() && !is_spelled_for_spark(tokens, marked)) ++marked;
  for (size_t at = 0; marked < tokens.size() && at < tokens.size(); ++at) {
    const auto meanings = meanings_of(tokens, at);
    if (!meanings) continue;
    script.fail_at(
        tokens[at].offset,
        str("in Spark {} {}, and here it {}. The script has Spark's own spellings ({} at {}), so "
            "nothing was run: "
            "choose a meaning with `dialect` spark or nunatak, or begin with SET dialect = 'spark'",
            printable(first_code_points(meanings->what, 40)), meanings->in_spark, meanings->here,
            excerpt(tokens[marked].written), script.place_of(tokens[marked].offset)));
  }
}

}  // namespace nunatak::sql
