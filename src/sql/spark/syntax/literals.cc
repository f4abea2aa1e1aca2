#include "kernel/base/text.h"
#include "sql/spark/syntax/parser.h"
#include "sql/spark/values/casts.h"

namespace nunatak::spark {
namespace {

struct IntervalUnit {
  std::string_view name;
  Unit field;
  Decimal size;  // In that field.
};

constexpr IntervalUnit kIntervalUnits[] = {{"year", Unit::kYear, {1}},
                                           {"month", Unit::kMonth, {1}},
                                           {"week", Unit::kDay, {7}},
                                           {"day", Unit::kDay, {1}},
                                           {"hour", Unit::kHour, {1}},
                                           {"minute", Unit::kMinute, {1}},
                                           {"second", Unit::kSecond, {1}},
                                           {"millisecond", Unit::kSecond, {1, 3}},
                                           {"microsecond", Unit::kSecond, {1, 6}}};

const IntervalUnit* unit_named(const Token& word) {
  for (const IntervalUnit& unit : kIntervalUnits) {
    if (word.is(unit.name) || word.is(std::string(unit.name) + "s")) return &unit;
  }
  return nullptr;
}

Value value_of(std::string_view text, const DataType& type, const Zone& zone) {
  Value value = cast_value(std::string(text), kString, type, zone, true);
  if (value.is_null() || (type.is_floating() && std::isinf(value.real())))
    fail(kInvalidArgument, "{} is not a valid {}", excerpt(text), type.to_sql());
  return value;
}

DataType type_of_number(std::string& text) {
  for (const auto& [suffix, kind] : {std::pair("bd", kDecimal),
                                     {"l", kLong},
                                     {"s", kShort},
                                     {"y", kByte},
                                     {"d", kDouble},
                                     {"f", kFloat}}) {
    if (!text.ends_with(suffix)) continue;
    text.resize(text.size() - std::string_view(suffix).size());
    return kind == kDecimal ? type_of_decimal(text) : kind;
  }
  if (text.find('e') != text.npos) return kDouble;
  return parse_number<int32_t>(text)   ? kInt
         : parse_number<int64_t>(text) ? kLong
                                       : type_of_decimal(text);
}

}  // namespace

std::optional<Expr> Parser::take_literal() {
  const Token& first = peek();
  const size_t offset = first.offset;
  return placed(offset, [&]() -> std::optional<Expr> {
    if (first.kind == Token::Kind::kNumber) return take_number(false);
    if (first.is("-") && peek(1).kind == Token::Kind::kNumber) return take(), take_number(true);
    if (first.kind == Token::Kind::kString) {
      std::string text;
      while (peek().kind == Token::Kind::kString) text += take().text;
      return literal(kString, std::move(text), offset);
    }
    if (accept("null")) return literal(kNull, {}, offset);
    if (accept_any({"true", "false"})) return literal(kBoolean, first.is("true"), offset);
    const bool precedes_text = peek(1).kind == Token::Kind::kString;
    if (first.is("interval") &&
        (precedes_text ||
         peek(sql::is_any(peek(1), {"-", "+"}) ? 2 : 1).kind == Token::Kind::kNumber ||
         (peek(1).is("-") && peek(2).kind == Token::Kind::kString)))
      return take(), take_interval();
    if (precedes_text &&
        at_any({"date", "timestamp", "timestamp_ntz", "timestamp_ltz", "x", "time"}))
      return take_typed_text();
    return std::nullopt;
  });
}

Expr Parser::take_number(bool is_negative) {
  const Token& token = take();
  std::string text = (is_negative ? "-" : "") + to_lower(token.text);
  const DataType type = type_of_number(text);
  return literal(type, value_of(text, type, zone_), token.offset);
}

Expr Parser::take_typed_text() {
  const size_t offset = peek().offset;
  if (accept("x")) {
    const std::string& digits = take().text;
    const auto bytes = from_hex(digits.size() % 2 == 0 ? digits : "0" + digits);
    if (!bytes) fail(kInvalidArgument, "{} is not hexadecimal", excerpt(digits));
    return literal(kBinary, *bytes, offset);
  }
  const DataType type = take_type();
  const std::string& text = take().text;
  const std::string word = to_lower(trim(text));
  if (word == "epoch" || word == "now" || word == "today" || word == "yesterday" ||
      word == "tomorrow")
    return {.form = Expr::Form::kCast,
            .offset = offset,
            .arguments = {literal(kString, word)},
            .type = type,
            .value = false};
  return literal(type, value_of(text, type, zone_), offset);
}

Expr Parser::take_interval() {
  const size_t offset = peek().offset;
  const size_t sign = at_any({"-", "+"}) ? 1 : 0;
  if (peek(sign).kind == Token::Kind::kString && peek(sign + 2).is("to")) {
    const bool is_negative = sign == 1 && take().is("-");
    const std::string& text = take().text;
    const auto first = accept_unit();
    expect("to");
    const auto last = accept_unit();
    if (!first || !last) fail_expected("YEAR, MONTH, DAY, HOUR, MINUTE or SECOND");
    const DataType type = DataType::interval(*first, *last);
    return literal(type, value_of(text, type, zone_).integer() * (is_negative ? -1 : 1), offset);
  }
  if (peek().kind == Token::Kind::kString &&
      unit_named(peek(1)) == nullptr) {  // As in '1 day 2 hours'.
    const sql::Tokens inner = tokens_of(take().text);
    Parser parser(inner, zone_);
    parser.accept("interval");
    if (parser.peek().kind == Token::Kind::kString) parser.fail_expected("a number");
    Expr whole = parser.take_interval();
    parser.expect_end();
    return whole;
  }
  std::set<Unit> fields;
  Int128 amount = 0;
  do {
    const std::string minus = accept("-") ? "-" : (accept("+"), "");
    const std::string text = minus + std::string(trim(take().text));
    const IntervalUnit* unit = unit_named(peek());
    if (unit == nullptr) fail_expected("a unit, such as DAYS");
    take();
    const Decimal count =
        unit->name == "second"
            ? Decimal{value_of(text, DataType::decimal(28, 9), zone_).unscaled(), 9}
            : Decimal{value_of(text, kLong, zone_).integer(), 0};
    amount += calculate('*', count, {unit->size.unscaled * size_of(unit->field), unit->size.scale},
                        DataType::decimal(kMaxDigits, 0), Rounding::kDown)
                  .value();
    fields.insert(unit->field);
  } while (!peek(at_any({"-", "+"}) ? 1 : 0).is_name() &&
           unit_named(peek(at_any({"-", "+"}) ? 2 : 1)) != nullptr && !at_any({",", ")"}));
  const DataType type = DataType::interval(*fields.begin(), *fields.rbegin());
  return literal(type, in_range(amount, type), offset);
}

}  // namespace nunatak::spark
