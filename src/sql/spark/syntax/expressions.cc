#include "kernel/base/text.h"
#include "sql/spark/syntax/parser.h"

namespace nunatak::spark {
namespace {

using Form = Expr::Form;

// Loosest first, and in each level the longer symbol first.
constexpr std::array<std::string_view, 9> kLevels[] = {
    {"<=>", "==", "=", "<>", "!=", "<=", ">=", "<", ">"},
    {"|"},
    {"^"},
    {"&"},
    {"<<", ">>>", ">>"},
    {"+", "-", "||"},
    {"*", "/", "%", "div"}};

Expr call_of(std::string name, size_t offset, Expr first, std::optional<Expr> second = {}) {
  Expr made = call(std::move(name), {}, offset);
  made.arguments.push_back(std::move(first));
  if (second) made.arguments.push_back(std::move(*second));
  return made;
}

Expr negated_if(bool is_negated, Expr test) {
  const size_t offset = test.offset;
  return is_negated ? call_of("not", offset, std::move(test)) : std::move(test);
}

Expr around(Form form, size_t offset, Expr inner) {
  Expr made{form, offset};
  made.arguments.push_back(std::move(inner));
  return made;
}

bool is_time_unit(const Token& word) {
  return sql::is_any(word, {"year", "quarter", "month", "week", "day", "dayofyear", "hour",
                            "minute", "second", "millisecond", "microsecond"});
}

}  // namespace

Expr Parser::take_expression() {
  const Deeper deeper(*this);
  size_t arrow = peek().is_name() ? 1 : at("(") ? sql::group_end(tokens_, at_) + 1 - at_ : 0;
  if (arrow == 0 || !peek(arrow).is("-") || !peek(arrow + 1).is(">")) return take_joined("or");
  Expr lambda{Form::kLambda, peek().offset};
  lambda.names = at("(") ? take_names_in_parentheses() : Names{take_name()};
  expect("- >");
  lambda.arguments.push_back(take_expression());
  return lambda;
}

Exprs Parser::take_expressions() {
  Exprs all;
  do {
    all.push_back(take_expression());
  } while (accept(","));
  return all;
}

Expr Parser::take_named() {
  Expr value = take_expression();
  if (!accept("as") && !at_alias()) return value;
  const size_t offset = value.offset;
  Expr named = around(Form::kAlias, offset, std::move(value));
  named.names = at("(") ? take_names_in_parentheses() : Names{take_name()};
  return named;
}

Expr Parser::take_joined(std::string_view word) {
  Expr all = call(std::string(word), {}, peek().offset);
  do {
    all.arguments.push_back(word == "or" ? take_joined("and") : take_predicate());
  } while (accept(word));
  return all.arguments.size() == 1 ? std::move(all.arguments[0]) : std::move(all);
}

Expr Parser::take_predicate() {
  size_t offset = peek().offset;
  if (accept_any({"not", "!"})) {
    const Deeper deeper(*this);
    return call_of("not", offset, take_predicate());
  }
  Expr value = take_operators(0);
  offset = peek().offset;
  if (at("is") && (peek(1).kind == Token::Kind::kWord && !peek(1).is("from"))) {
    take();
    const bool is_negated = accept("not");
    if (accept("null"))
      return call_of(is_negated ? "isnotnull" : "isnull", offset, std::move(value));
    if (accept("distinct from"))
      return negated_if(!is_negated, call_of("<=>", offset, std::move(value), take_operators(0)));
    if (accept("unknown"))
      return negated_if(is_negated,
                        call_of("isnull", offset, call_of("not", offset, std::move(value))));
    if (!at_any({"true", "false"})) fail_expected("NULL, TRUE, FALSE, UNKNOWN or DISTINCT FROM");
    return negated_if(is_negated, call_of("<=>", offset, std::move(value), take_literal()));
  }
  const bool is_negated =
      at_any({"not in", "not between", "not like", "not ilike", "not rlike", "not regexp"}) &&
      accept("not");
  if (at("in (")) return negated_if(is_negated, take_in(std::move(value)));
  if (accept("between")) {
    Expr test = call_of("between", offset, std::move(value), take_operators(0));
    expect("and");
    test.arguments.push_back(take_operators(0));
    return negated_if(is_negated, std::move(test));
  }
  if (accept_any({"rlike", "regexp"}))
    return negated_if(is_negated, call_of("rlike", offset, std::move(value), take_operators(0)));
  if (!at_any({"like", "ilike"})) return value;
  const std::string function = to_lower(take().text);
  if (!at_any({"any (", "some (", "all ("}))
    return negated_if(is_negated, take_match(std::move(value), function));
  Expr tests = call(take().is("all") ? "and" : "or", {}, offset);
  expect("(");
  for (Expr& pattern : take_expressions())
    tests.arguments.push_back(
        negated_if(is_negated, call_of(function, offset, value, std::move(pattern))));
  expect(")");
  return tests;
}

Expr Parser::take_match(Expr value, const std::string& function) {
  const size_t offset = peek().offset;
  Expr test = call_of(function, offset, std::move(value), take_operators(0));
  if (peek(1).kind == Token::Kind::kString && accept("escape"))
    test.arguments.push_back(take_literal().value());
  return test;
}

Expr Parser::take_in(Expr value) {
  const size_t offset = take().offset;
  Expr test = call_of("in", offset, std::move(value));
  if (at_query(1)) {
    test.form = Form::kInQuery;
    test.query = take_subquery();
    return test;
  }
  expect("(");
  std::ranges::move(take_expressions(), std::back_inserter(test.arguments));
  expect(")");
  return test;
}

Expr Parser::take_operators(size_t level) {
  if (level == std::size(kLevels)) return take_unary();
  Expr left = take_operators(level + 1);
  for (std::optional<Deeper> deeper;;) {
    const size_t offset = peek().offset;
    if (at_any({"| >", "- >"})) return left;
    const auto* symbol = std::ranges::find_if(kLevels[level], [&](std::string_view one) {
      return !one.empty() && (one == "div" ? !peek(1).is(",") && !peek(1).is("from") && accept(one)
                                           : accept_touching(one));
    });
    if (symbol == kLevels[level].end()) return left;
    if (*symbol == "||" && function_of(left) == "||") {
      left.arguments.push_back(take_operators(level + 1));
      continue;
    }
    deeper ? deeper->add() : void(deeper.emplace(*this));
    const bool is_unequal = *symbol == "<>" || *symbol == "!=";
    left =
        negated_if(is_unequal, call_of(std::string(is_unequal || *symbol == "==" ? "=" : *symbol),
                                       offset, std::move(left), take_operators(level + 1)));
  }
}

Expr Parser::take_unary() {
  const size_t offset = peek().offset;
  if (at_any({"+", "~"}) || (at("-") && peek(1).kind != Token::Kind::kNumber)) {
    const Deeper deeper(*this);
    const Token& sign = take();
    return call_of(sign.is("~") ? "~" : sign.is("-") ? "unary -" : "unary +", offset, take_unary());
  }
  Expr value = take_primary();
  for (std::optional<Deeper> deeper; at_any({"[", ".", "::", "collate", ":"});) {
    deeper ? deeper->add() : void(deeper.emplace(*this));
    if (at("collate")) refuse_here("COLLATE");
    if (at(":")) refuse_here("the operator : (variant_get does the same)");
    const Token& symbol = take();
    if (symbol.is("[")) {
      value = call_of("[]", symbol.offset, std::move(value), take_expression());
      expect("]");
    } else if (symbol.is(".")) {
      value = around(Form::kField, symbol.offset, std::move(value));
      value.names = {take_name()};
    } else {
      value = around(Form::kCast, symbol.offset, std::move(value));
      value.type = take_type();
      value.value = false;
    }
  }
  return value;
}

Expr Parser::take_primary() {
  if (auto constant = take_literal()) return std::move(*constant);
  const size_t offset = peek().offset;
  if (at("(")) return take_parenthesized();
  if (at("*")) return take_star({}, offset);
  if (peek().kind == Token::Kind::kSymbol && peek().text.starts_with('$'))
    return {.form = Form::kParameter,
            .offset = offset,
            .value = parse_number<int64_t>(take().text.substr(1)).value_or(0)};
  if (at("case") && !sql::is_any(peek(1), {",", ")", "from"})) return take_case();
  if (at("exists (") && at_query(2))
    return take(), Expr{.form = Form::kExists, .offset = offset, .query = take_subquery()};
  if (at_any({"cast (", "try_cast ("})) {
    const bool is_try = take().is("try_cast");
    take();
    Expr cast = around(Form::kCast, offset, take_expression());
    expect("as");
    cast.type = take_type();
    cast.value = is_try;
    expect(")");
    return cast;
  }
  if (!peek().is_name() || (at("from") && peek(1).is_name() && !peek(1).is("from")))
    fail_expected("an expression");
  return take_name_or_call();
}

Expr Parser::take_parenthesized() {
  const size_t offset = peek().offset;
  if (at_query(1)) return {.form = Form::kSubquery, .offset = offset, .query = take_subquery()};
  take();
  Expr row = call("row", {}, offset);
  do {
    row.arguments.push_back(take_named());
  } while (accept(","));
  expect(")");
  return row.arguments.size() == 1 && row.arguments[0].form != Form::kAlias
             ? std::move(row.arguments[0])
             : std::move(row);
}

Expr Parser::take_case() {
  Expr all = call("case", {}, take().offset);
  const auto subject = at("when") ? std::nullopt : std::optional(take_expression());
  do {
    const size_t offset = peek().offset;
    expect("when");
    all.arguments.push_back(subject ? call_of("=", offset, *subject, take_expression())
                                    : take_expression());
    expect("then");
    all.arguments.push_back(take_expression());
  } while (at("when"));
  if (accept("else")) all.arguments.push_back(take_expression());
  expect("end");
  return all;
}

Expr Parser::take_name_or_call() {
  const size_t offset = peek().offset;
  Names path = take_path();
  if (at(". *")) return take(), take_star(std::move(path), offset);
  return at("(") ? take_call(std::move(path), offset) : Expr{Form::kName, offset, std::move(path)};
}

Expr Parser::take_star(Names qualifier, size_t offset) {
  take();
  Expr star{Form::kStar, offset, std::move(qualifier)};
  if (at_query(2) || !accept("except (")) return star;
  star.arguments = take_expressions();
  expect(")");
  return star;
}

// Those of the calls whose grammar has words in it. False if it has taken nothing.
bool Parser::take_special_arguments(Expr& made) {
  const std::string name = function_of(made);
  Exprs& arguments = made.arguments;
  const auto take_word = [&] { arguments.push_back(literal(kString, take().text, made.offset)); };
  const size_t end = sql::group_end(tokens_, at_ - 1);
  const auto has_word = [&](std::string_view word) {
    for (size_t i = at_; i < end && !tokens_[i].is(",");
         i = sql::opens_group(tokens_[i]) ? sql::group_end(tokens_, i) + 1 : i + 1) {
      if (tokens_[i].is(word)) return true;
    }
    return false;
  };
  if (name == "extract" && peek(1).is("from")) {
    take_word();
    take();
    arguments.push_back(take_expression());
  } else if (is_time_unit(peek()) &&
             sql::split_at_commas(tokens_.subspan(at_, end - at_)).size() == 3 &&
             (name.ends_with("add") || name.ends_with("diff")) &&
             (name.starts_with("time") || name.starts_with("date"))) {
    made.names = {name.ends_with("add") ? "timestampadd" : "timestampdiff"};
    take_word();
    expect(",");
    std::ranges::move(take_expressions(), std::back_inserter(arguments));
  } else if (name == "trim" && has_word("from")) {
    made.names = {accept("leading")    ? "ltrim"
                  : accept("trailing") ? "rtrim"
                                       : (accept("both"), "trim")};
    if (!at("from")) arguments.push_back(take_operators(0));
    expect("from");
    arguments.push_back(take_operators(0));
  } else if ((name == "position" && has_word("in")) ||
             ((name == "substr" || name == "substring" || name == "overlay") && has_word("from"))) {
    if (name == "position") made.names = {"locate"};
    do {
      arguments.push_back(take_operators(0));
    } while (accept_any({"in", "placing", "from", "for"}));
  } else {
    return false;
  }
  return true;
}

Expr Parser::take_call(Names name, size_t offset) {
  Expr made{Form::kCall, offset, std::move(name)};
  CallClauses clauses;
  expect("(");
  if (!take_special_arguments(made)) {
    const bool has_quantifier = at_any({"distinct", "all"}) && !sql::is_any(peek(1), {")", ","});
    clauses.is_distinct = has_quantifier && take().is("distinct");
    for (bool has_more = !at(")"); has_more; has_more = accept(",")) {
      accept_any({"collection =>", "input =>"});  // The one argument of a generator.
      if (peek(1).is("=>")) refuse_here("an argument by name");
      made.arguments.push_back(function_of(made) == "struct" ? take_named() : take_expression());
    }
    clauses.ignores_nulls = accept("ignore nulls");
  }
  expect(")");
  functions_.emplace_back(made.names, offset);
  if (accept("within group ( order by")) {
    clauses.within_group = take_sort_keys();
    expect(")");
  }
  if (accept("filter ( where")) {
    clauses.filter = take_expression();
    expect(")");
  }
  clauses.ignores_nulls |= !accept("respect nulls") && accept("ignore nulls");
  if (!peek(1).is("from") && (peek(1).is("(") || peek(1).is_name()) && accept("over"))
    clauses.over = take_window();
  if (clauses.is_distinct || clauses.ignores_nulls || !clauses.within_group.empty() ||
      clauses.filter || clauses.over)
    made.clauses = std::make_shared<CallClauses>(std::move(clauses));
  return made;
}

std::vector<SortKey> Parser::take_sort_keys() {
  std::vector<SortKey> keys;
  do {
    SortKey& key = keys.emplace_back(take_expression());
    key.is_descending = !accept("asc") && accept("desc");
    key.has_nulls_first = accept("nulls first") || (!accept("nulls last") && !key.is_descending);
  } while (accept(","));
  return keys;
}

Window Parser::take_window() {
  Window window;
  if (!accept("(")) return {take_name()};
  if (peek(1).is(")") && peek().is_name()) window.name = take_name();
  if (accept_any({"partition by", "distribute by", "cluster by"}))
    window.partition = take_expressions();
  if (accept_any({"order by", "sort by"})) window.order = take_sort_keys();
  if (at_any({"rows", "range"})) {
    window.frame = to_upper(take().text);
    const bool has_both = accept("between");
    window.first = take_bound();
    window.last = has_both ? (expect("and"), take_bound()) : Window::Bound{"CURRENT ROW"};
  }
  expect(")");
  return window;
}

Window::Bound Parser::take_bound() {
  for (const char* words : {"UNBOUNDED PRECEDING", "UNBOUNDED FOLLOWING", "CURRENT ROW"}) {
    if (accept(words)) return {words};
  }
  Expr distance = take_operators(0);
  if (!at_any({"preceding", "following"})) fail_expected("PRECEDING or FOLLOWING");
  return {to_upper(take().text), std::move(distance)};
}

}  // namespace nunatak::spark
