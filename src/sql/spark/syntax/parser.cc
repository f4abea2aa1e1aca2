// Moving over the tokens; names and types.

#include "sql/spark/syntax/parser.h"

#include "kernel/base/limits.h"
#include "kernel/base/text.h"

namespace nunatak::spark {
namespace {

constexpr std::pair<std::string_view, Kind> kTypeNames[] = {
    {"boolean", kBoolean},
    {"tinyint", kByte},
    {"byte", kByte},
    {"smallint", kShort},
    {"short", kShort},
    {"int", kInt},
    {"integer", kInt},
    {"bigint", kLong},
    {"long", kLong},
    {"float", kFloat},
    {"real", kFloat},
    {"double", kDouble},
    {"string", kString},
    {"binary", kBinary},
    {"date", kDate},
    {"timestamp without time zone", kTimestampNtz},
    {"timestamp", kTimestamp},
    {"timestamp_ltz", kTimestamp},
    {"timestamp_ntz", kTimestampNtz},
    {"variant", kVariant},
    {"void", kNull}};

}  // namespace

Expr literal(DataType type, Value value, size_t offset) {
  return {.offset = offset, .type = std::move(type), .value = std::move(value)};
}

Expr call(std::string name, Exprs arguments, size_t offset) {
  return {Expr::Form::kCall, offset, {std::move(name)}, std::move(arguments)};
}

std::string function_of(const Expr& expression) {
  return expression.form == Expr::Form::kCall ? to_lower(join(expression.names, ".")) : "";
}

void Parser::Deeper::add() {
  if (++parser_.depth_ <= kMaxSqlNesting) return;
  throw PlacedError(
      Error(kInvalidArgument, str("it nests past the limit of {} levels", kMaxSqlNesting)),
      parser_.peek().offset);
}

const Token& Parser::take() {
  if (at_ == tokens_.size()) fail_expected("more");
  return tokens_[at_++];
}

bool Parser::at(std::string_view phrase) const {
  for (size_t ahead = 0;; ++ahead) {
    const size_t space = phrase.find(' ');
    if (!peek(ahead).is(phrase.substr(0, space))) return false;
    if (space == phrase.npos) return true;
    phrase.remove_prefix(space + 1);
  }
}

bool Parser::at_any(Words phrases) const {
  return std::ranges::any_of(phrases, [&](std::string_view phrase) { return at(phrase); });
}

bool Parser::accept(std::string_view phrase) {
  if (!at(phrase)) return false;
  at_ += std::ranges::count(phrase, ' ') + 1;
  return true;
}

bool Parser::accept_any(Words phrases) {
  return std::ranges::any_of(phrases, [&](std::string_view phrase) { return accept(phrase); });
}

bool Parser::accept_touching(std::string_view symbols) {
  size_t count = 0;
  for (; !symbols.empty(); symbols.remove_prefix(peek(count++).text.size())) {
    const Token& token = peek(count);
    if (token.kind != Token::Kind::kSymbol || !symbols.starts_with(token.text) ||
        (count > 0 && token.written.data() != std::to_address(peek(count - 1).written.end())))
      return false;
  }
  at_ += count;
  return true;
}

void Parser::expect(std::string_view phrase) {
  if (!accept(phrase)) fail_expected(excerpt(to_upper(phrase)));
}

void Parser::expect_end() const {
  if (at_ < tokens_.size()) fail_expected("the end");
}

void Parser::fail_expected(std::string_view what) const {
  // What our own statements put around the user's text is no help to them.
  size_t written = std::min(at_, tokens_.size() - 1);
  while (written > 0 && written < tokens_.size() && tokens_[written].offset == sql::kNowhere)
    --written;
  const bool has_ended = at_ == tokens_.size() || (written != at_ && peek().is(")"));
  throw PlacedError(Error(kInvalidArgument, str("expected {}, found {}", what,
                                                has_ended ? "the end" : excerpt(peek().text))),
                    sql::token_at(tokens_, written).offset);
}

void Parser::refuse_here(std::string_view what) const {
  placed(peek().offset, [&] { refuse("{}", what); });
  std::abort();
}

std::string Parser::take_name() {
  if (!peek().is_name()) fail_expected("a name");
  return take().text;
}

Names Parser::take_path() {
  if (at("identifier (")) {
    at_ += 2;
    if (peek().kind != Token::Kind::kString || !peek(1).is(")"))
      refuse_here("IDENTIFIER of anything but plain text");
    const sql::Tokens name = tokens_of(take().text);
    take();
    Parser inner(name, zone_);
    Names path = inner.take_path();
    inner.expect_end();
    return path;
  }
  Names path{take_name()};
  while (peek(1).is_name() && accept(".")) path.push_back(take_name());
  return path;
}

Names Parser::take_names_in_parentheses() {
  Names names;
  expect("(");
  do {
    names.push_back(take_name());
  } while (accept(","));
  expect(")");
  return names;
}

int Parser::take_int() {
  const auto number = parse_number<int>(peek().text);
  if (peek().kind != Token::Kind::kNumber || !number) fail_expected("a whole number");
  take();
  return *number;
}

bool Parser::at_query(size_t ahead) const {
  const Token& next = peek(ahead + 1);
  if (sql::is_any(peek(ahead), {"with", "table", "from"}))
    return next.is_name() || (peek(ahead).is("from") && next.is("("));
  if (peek(ahead).is("select")) return !sql::is_any(next, {")", ",", "."});
  if (peek(ahead).is("values")) return next.kind != Token::Kind::kSymbol || next.is("(");
  // A query in parentheses, unless an expression goes on after them.
  if (!peek(ahead).is("(") || !at_query(ahead + 1)) return false;
  return sql::is_any(sql::token_at(tokens_, sql::group_end(tokens_, at_ + ahead) + 1),
                     {")", "union", "except", "intersect", "minus", "order", "limit"});
}

// Nearly every word may be a name in Spark, so a clause is told by what follows its first word.
bool Parser::at_alias() const {
  if (peek().kind != Token::Kind::kWord) return peek().is_name();
  const bool is_last =
      peek(1).kind == Token::Kind::kEnd || sql::is_any(peek(1), {",", ")", "from"});
  if (at_any({"from", "union", "except", "intersect", "minus", "join", "on", "using", "left",
              "right", "full", "inner", "cross", "semi", "anti", "natural", "lateral"}))
    return false;
  return is_last ||
         !(peek(1).is("by") || at_any({"where", "having", "limit", "offset", "window", "qualify",
                                       "pivot (", "unpivot", "tablesample", "for", "when"}));
}

std::optional<Unit> Parser::accept_unit() {
  for (const Unit unit :
       {Unit::kYear, Unit::kMonth, Unit::kDay, Unit::kHour, Unit::kMinute, Unit::kSecond}) {
    if (accept(name_of(unit))) return unit;
  }
  return std::nullopt;
}

DataType Parser::take_fields() {
  DataType type(kStruct);
  do {
    type.names.push_back(take_name());
    accept(":");
    type.items.push_back(take_type());
    accept("not null");
    if (accept("comment")) take();
  } while (accept(","));
  return type;
}

DataType Parser::take_type() {
  const Deeper deeper(*this);
  const size_t offset = peek().offset;
  for (const auto& [name, kind] : kTypeNames) {
    if (!accept(name)) continue;
    if (at("collate")) refuse_here("COLLATE");
    return kind;
  }
  if (accept_any({"decimal", "dec", "numeric"})) {
    if (!accept("(")) return DataType::decimal(10, 0);
    const int precision = take_int();
    const int scale = accept(",") ? take_int() : 0;
    expect(")");
    return placed(offset, [&] { return DataType::decimal(precision, scale); });
  }
  if (accept_any({"varchar (", "char (", "character ("})) {
    take_int();
    expect(")");
    return kString;
  }
  if (accept("interval")) {
    const auto first = accept_unit();
    const auto last = accept("to") ? accept_unit() : first;
    if (!first || !last) refuse_here("an INTERVAL that does not name its fields");
    return placed(offset, [&] { return DataType::interval(*first, *last); });
  }
  if (accept("struct <>")) return kStruct;
  DataType type;
  if (accept("array <")) {
    type = DataType::array_of(take_type());
  } else if (accept("map <")) {
    DataType key = take_type();
    expect(",");
    type = placed(offset, [&] { return DataType::map_of(std::move(key), take_type()); });
  } else if (accept("struct <")) {
    type = take_fields();
  } else if (at_any({"time", "geometry", "geography"})) {
    refuse_here("the type " + to_upper(peek().text));
  } else {
    fail_expected("a type");
  }
  expect(">");
  return type;
}

DataType Parser::take_schema() {
  const bool is_type =
      peek(1).kind == Token::Kind::kEnd || sql::is_any(peek(1), {"<", "<>", "("}) || at("interval");
  return is_type ? take_type() : take_fields();
}

sql::Tokens tokens_of(std::string_view text) {
  sql::Tokens tokens;
  for (Lexer lexer(text, "text", Quoting::kSpark); !lexer.at_end();) {
    tokens.push_back(lexer.take());
    tokens.back().offset = sql::kNowhere;
  }
  return tokens;
}

DataType parse_schema(std::string_view text) {
  if (trim(text).starts_with('{')) refuse("a schema written as JSON");
  const sql::Tokens tokens = tokens_of(text);
  const Zone utc;
  Parser parser(tokens, utc);
  DataType type = parser.take_schema();
  parser.expect_end();
  return type;
}

}  // namespace nunatak::spark
