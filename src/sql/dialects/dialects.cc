#include "sql/dialects/dialects.h"

#include "kernel/base/error.h"
#include "kernel/base/text.h"
#include "sql/syntax/tokens.h"

namespace nunatak::sql {
namespace {

using Kind = Token::Kind;

// Functions that give the same results in all three, and keywords that may precede a parenthesis.
bool may_precede_parenthesis(const Token& word) {
  return is_any(word,
                {"count", "sum",   "min",   "max",    "avg",        "coalesce",     "nullif",
                 "abs",   "lower", "upper", "length", "trim",       "replace",      "year",
                 "month", "day",   "hour",  "minute", "row_number", "rank",         "dense_rank",
                 "lag",   "lead",  "if",    "cast",   "decimal",    "named_struct", "array"}) ||
         is_any(word, {"select", "distinct", "from",  "join", "on",     "using",    "where",
                       "having", "by",       "as",    "in",   "exists", "and",      "or",
                       "not",    "when",     "then",  "else", "case",   "between",  "over",
                       "filter", "values",   "union", "all",  "except", "intersect"});
}

bool is_integer_type(const Token& word) {
  return is_any(word, {"tinyint", "smallint", "int", "integer", "bigint", "long", "short", "byte"});
}

// Whether every term of every ORDER BY says where nulls go.
bool places_all_nulls(const Tokens& tokens) {
  for (size_t at = 0; at < tokens.size(); ++at) {
    if (!tokens[at].is("order")) continue;
    for (size_t end = at + 2; end <= tokens.size(); ++end) {
      const Token& token = token_at(tokens, end);
      if (opens_group(token)) end = group_end(tokens, end);
      const bool is_last =
          end == tokens.size() || is_any(token, {")", ";", "limit", "rows", "range"});
      if ((is_last || token.is(",")) && !token_at(tokens, end - 2).is("nulls")) return false;
      if (is_last) break;
    }
  }
  return true;
}

// What may mean something else to us; empty if nothing does.
std::string obstacle_in(const ViewText& text) {
  const bool is_spark = equals_ignoring_case(text.dialect, "spark");
  if (!is_spark && !equals_ignoring_case(text.dialect, "trino")) return "its dialect is unknown";
  Tokens tokens;
  for (Lexer lexer(text.sql); !lexer.at_end();) tokens.push_back(lexer.take());
  if (is_spark && !places_all_nulls(tokens)) {
    return "its ORDER BY puts nulls elsewhere";
  }
  for (size_t at = 0; at < tokens.size(); ++at) {
    const Token& token = tokens[at];
    const Token& previous = token_at(tokens, at - 1);
    const Token& next = token_at(tokens, at + 1);
    const bool is_call = token.is_name() && next.is("(") && !previous.is("as") && !previous.is(")");
    const bool is_cast = previous.is("::") || (previous.is("as") && next.is(")"));
    const bool differs_in_spark =
        token.written.starts_with('"') || token.is("[") || (is_cast && is_integer_type(token)) ||
        (token.kind == Kind::kString && token.written.find('\\') != token.written.npos) ||
        (token.kind == Kind::kNumber && next.offset == token.offset + token.written.size() &&
         next.is_name());
    // Other engines have their own default precision, and their own way to spell a number.
    const bool casts_otherwise =
        (is_cast && is_any(token, {"decimal", "numeric", "string", "varchar"})) ||
        (next.is("(") &&
         is_any(token, {"varchar", "char", "character", "varying", "timestamp", "time"}));
    const bool may_divide_by_zero =
        is_any(token, {"/", "%"}) && parse_number<double>(next.text).value_or(0) == 0;
    if (casts_otherwise || may_divide_by_zero || (is_call && !may_precede_parenthesis(token)) ||
        token.is("^") || (is_spark ? differs_in_spark : token.is("/") || token.is("avg"))) {
      return excerpt(token.written) + " may mean something else here";
    }
  }
  return {};
}

}  // namespace

std::vector<std::string> recorded_names(const Fields& columns) {
  std::vector<std::string> names = names_of(columns);
  for (std::string& name : names) std::ranges::replace(name, ',', ' ');
  return names;
}

bool is_foreign(const ViewText& text) {
  return !equals_ignoring_case(text.dialect, kOwnDialect) &&
         !equals_ignoring_case(text.dialect, "duckdb");
}

const ViewText& runnable_text(const ViewVersion& version) {
  for (const std::string& dialect : {kOwnDialect, std::string("duckdb")}) {
    for (const ViewText& text : version.texts) {
      if (equals_ignoring_case(text.dialect, dialect)) return text;
    }
  }
  std::vector<std::string> reasons;
  for (const ViewText& text : version.texts) {
    std::string obstacle;
    try {
      obstacle = obstacle_in(text);
    } catch (const Error& error) {
      obstacle = error.what();
    }
    if (obstacle.empty()) return text;
    reasons.push_back(str("the dialect {} cannot be run: {}", excerpt(text.dialect), obstacle));
  }
  fail(kUnsupported, "its SQL in {}",
       reasons.empty() ? "no dialect is stored" : join(reasons, "; "));
}

}  // namespace nunatak::sql
