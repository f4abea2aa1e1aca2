#include "sql/dialects/dialects.h"

#include "kernel/base/error.h"
#include "kernel/base/text.h"
#include "sql/syntax/tokens.h"

namespace nunatak::sql {
namespace {

// Functions that give the same results in Trino and here, and keywords that may precede a
// parenthesis.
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

// What may mean something else to us; empty if nothing does.
std::string obstacle_in(const ViewText& text) {
  if (!equals_ignoring_case(text.dialect, "trino")) return "its dialect is unknown";
  Tokens tokens;
  for (Lexer lexer(text.sql); !lexer.at_end();) tokens.push_back(lexer.take());
  for (size_t at = 0; at < tokens.size(); ++at) {
    const Token& token = tokens[at];
    const Token& previous = token_at(tokens, at - 1);
    const Token& next = token_at(tokens, at + 1);
    const bool is_call = token.is_name() && next.is("(") && !previous.is("as") && !previous.is(")");
    const bool is_cast = previous.is("::") || (previous.is("as") && next.is(")"));
    // Trino has its own default precision, and its own way to spell a number.
    const bool casts_otherwise =
        (is_cast && is_any(token, {"decimal", "numeric", "string", "varchar"})) ||
        (next.is("(") &&
         is_any(token, {"varchar", "char", "character", "varying", "timestamp", "time"}));
    const bool may_divide_by_zero =
        token.is("%") && parse_number<double>(next.text).value_or(0) == 0;
    if (casts_otherwise || may_divide_by_zero || (is_call && !may_precede_parenthesis(token)) ||
        is_any(token, {"^", "/", "avg"})) {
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
         !equals_ignoring_case(text.dialect, "duckdb") && quoting_of(text) != Quoting::kSpark;
}

Quoting quoting_of(const ViewText& text) {
  return equals_ignoring_case(text.dialect, kSparkDialect) ? Quoting::kSpark : Quoting::kStandard;
}

const ViewText& runnable_text(const ViewVersion& version) {
  for (const std::string& dialect : {kOwnDialect, std::string("duckdb"), kSparkDialect}) {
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
