#include "sql/syntax/parser.h"

#include "kernel/base/error.h"
#include "kernel/base/limits.h"
#include "kernel/base/text.h"

namespace nunatak::sql {

using Kind = Token::Kind;

bool Parser::accept_phrase(std::string_view phrase) {
  Parser ahead = *this;
  for (const std::string& word : split(phrase, ' ')) {
    if (!ahead.accept(word)) return false;
  }
  *this = std::move(ahead);
  return true;
}

bool Parser::accept_any(Words words) {
  return std::ranges::any_of(words, [&](std::string_view word) { return accept(word); });
}

Token Parser::peek_second() const {
  Parser ahead = *this;
  ahead.take();
  return ahead.peek();
}

Name Parser::take_dotted_name() {
  const size_t offset = peek().offset;
  return {take_path(), offset};
}

std::string Parser::take_name_or_string() {
  return peek().kind == Kind::kString ? take_string() : take_name();
}

int64_t Parser::take_long() {
  const std::string sign = accept("-") ? "-" : "";
  const auto value = parse_number<int64_t>(sign + peek().text);
  if (peek().kind != Kind::kNumber || !value) fail_expected("a whole number");
  take();
  return *value;
}

void Parser::take_list(const std::function<void()>& take_item) {
  do {
    take_item();
  } while (accept(","));
}

void Parser::take_list_in_parentheses(const std::function<void()>& take_item) {
  expect("(");
  take_list(take_item);
  expect(")");
}

std::string Parser::take_key() {
  return peek().kind == Kind::kString ? take_string() : join(take_path(), ".");
}

Properties Parser::take_properties() {
  Properties properties;
  take_list_in_parentheses([&] {
    const size_t offset = peek().offset;
    const std::string key = take_key();
    accept("=");
    std::string value = accept("-") ? "-" : "";
    if (at_end() || peek().kind == Kind::kSymbol) fail_expected("a value");
    value += at("true") || at("false") ? to_lower(take().text) : take().text;
    if (!properties.emplace(key, value).second) fail_at(offset, excerpt(key) + " is given twice");
  });
  return properties;
}

// A colon has other uses, as in {a:b} and alias:value, but there it touches what it follows.
std::optional<size_t> Parser::take_named_parameter(const Token& previous, const Token& mark) {
  if ((!mark.is("$") && !mark.is(":")) || peek().kind != Kind::kWord || !touches(mark, peek()))
    return std::nullopt;
  const bool follows_operand =
      (previous.kind != Kind::kSymbol && previous.kind != Kind::kEnd) || closes_group(previous);
  if (mark.is(":") && follows_operand && (touches(previous, mark) || previous.kind != Kind::kWord))
    return std::nullopt;
  const bool may_be_slice = mark.is(":") && previous.is("[") && quoting() != Quoting::kSpark;
  const std::vector<std::string> none;
  const std::vector<std::string>& names = parameter_names_ != nullptr ? *parameter_names_ : none;
  const size_t index = std::ranges::find(names, peek().text) - names.begin();
  if (index == names.size()) {
    const bool is_surely_one =
        mark.is("$") || (!may_be_slice && (has_named_parameters() ||
                                           !(follows_operand || is_any(previous, {":", "-"}))));
    if (!is_surely_one) return std::nullopt;
    fail_at(mark.offset, str("no value was given for the parameter {}{}{}", mark.text, peek().text,
                             suggestion(peek().text, names)));
  }
  if (may_be_slice)
    fail_at(mark.offset, str("[:{0} may be a slice; for the parameter, write ${0}", peek().text));
  take();
  return index + 1;
}

// Parameters are numbered here, since their order may change before DuckDB sees them.
Token Parser::take_for_query(const Token& previous) {
  Token token = take();
  if (token.written.find('\0') != token.written.npos) {
    fail_at(token.offset, "SQL cannot hold a NUL character; write chr(0), or use a parameter");
  }
  if (const auto number = take_named_parameter(previous, token)) {
    parameters_ = std::max(parameters_, *number);
    return {Kind::kSymbol, parameter_token(*number)[0].text, token.offset};
  }
  if (!token.is("?") && !token.is("$")) return token;
  if (has_named_parameters())
    fail_at(token.offset, "the parameters were given by name, so write :name or $name");
  const bool is_numbered = token.is("$") || peek().kind == Kind::kNumber;
  if (parameters_ > 0 && is_numbered != (question_marks_ == 0)) {
    fail_at(token.offset, "a statement has ? or numbered parameters, not both");
  }
  const size_t number = is_numbered ? take_int() : ++question_marks_;
  parameters_ = std::max(parameters_, number);
  return {Kind::kSymbol, parameter_token(number)[0].text, token.offset};
}

Tokens Parser::take_until(Words stops, std::string_view what) {
  Tokens tokens;
  std::string closers;
  int open_cases = 0;
  while (!at_statement_end()) {
    const Token& previous = token_at(tokens, tokens.size() - 1);
    if (closers.empty() && closes_group(peek())) break;
    if (closers.empty() && !previous.is(".") && !(at("from") && previous.is("distinct"))) {
      if (open_cases == 0 && is_any(peek(), stops)) break;
      open_cases += at("case") - (open_cases > 0 && at("end"));
    }
    if (opens_group(peek())) {
      if (closers.size() == kMaxSqlNesting) {
        fail_at(peek().offset, str("it nests past the limit of {} levels", kMaxSqlNesting));
      }
      closers += at("(") ? ')' : at("[") ? ']' : '}';
    } else if (closes_group(peek())) {
      if (peek().text[0] != closers.back()) break;
      closers.pop_back();
    }
    tokens.push_back(take_for_query(previous));
  }
  if (!closers.empty()) fail_expected(excerpt(closers.substr(closers.size() - 1)));
  if (tokens.empty()) fail_expected(what);
  return tokens;
}

Tokens Parser::take_group() {
  expect("(");
  Tokens inner = at(")") ? Tokens() : take_until({}, "an expression");
  expect(")");
  return inner;
}

std::string Parser::take_terms_until(Words stops) {
  return std::string(trim(render(take_until(stops, "a column or a transform")).text));
}

}  // namespace nunatak::sql
