// SQL predicates over one table's columns and constants.
#include "kernel/expr/parser.h"

#include "kernel/base/error.h"
#include "kernel/base/lexer.h"
#include "kernel/base/text.h"
#include "kernel/types/value_text.h"

namespace nunatak {
namespace {

using enum FilterSyntax::Form;

class Parser {
 public:
  Parser(std::string_view text, LikeRule rule) : lexer_(text, "filter"), rule_(rule) {}

  FilterSyntax parse() {
    FilterSyntax result = disjunction();
    lexer_.expect_end();
    return result;
  }

 private:
  using Path = std::vector<std::string>;

  struct Operand {
    Path column;  // Empty for a literal.
    Literal literal;
    size_t offset = 0;
  };

  static FilterSyntax simplest(FilterSyntax chain) {
    return chain.operands.size() == 1 ? std::move(chain.operands[0]) : std::move(chain);
  }

  FilterSyntax disjunction() {
    FilterSyntax chain{kOr, {conjunction()}};
    while (lexer_.accept("or")) chain.operands.push_back(conjunction());
    return simplest(std::move(chain));
  }

  FilterSyntax conjunction() {
    FilterSyntax chain{kAnd, {negation()}};
    while (lexer_.accept("and")) chain.operands.push_back(negation());
    return simplest(std::move(chain));
  }

  FilterSyntax negation() {
    if (!lexer_.at("not") && !lexer_.at("(")) return predicate();
    const Lexer::Nested nested(lexer_);
    if (lexer_.take().text != "(") return {kNot, {negation()}};
    FilterSyntax inner = disjunction();
    lexer_.expect(")");
    return inner;
  }

  std::optional<FilterSyntax> box_test() {
    Lexer ahead = lexer_;
    if (!ahead.accept("intersects_box") || !ahead.accept("(")) return std::nullopt;
    lexer_.take();
    lexer_.take();
    FilterSyntax test{.form = kInBox, .column = lexer_.take_path()};
    while (lexer_.accept(",")) test.literals.push_back(literal());
    lexer_.expect(")");
    return test;
  }

  FilterSyntax predicate() {
    if (auto test = box_test()) return std::move(*test);
    const Operand left = operand();
    for (const std::string_view sign : {"=", "==", "!=", "<>", "<", "<=", ">", ">="}) {
      if (lexer_.accept(sign)) return comparison(left, sign, operand());
    }
    if (left.column.empty()) {
      if (left.literal.kind != Literal::Kind::kBoolean) lexer_.fail_expected("a comparison");
      return {left.literal.text == "true" ? kAnd : kOr};
    }
    const bool is_test = lexer_.accept("is");
    const bool negated = lexer_.accept("not");
    FilterSyntax test =
        is_test ? is_predicate(left.column) : keyword_predicate(left.column, negated);
    test.negated = negated;
    return test;
  }

  FilterSyntax comparison(const Operand& left, std::string_view sign, const Operand& right) {
    const bool flipped = left.column.empty();
    if (flipped == right.column.empty()) {
      lexer_.fail_at(right.offset, flipped ? "one side of a comparison must be a column"
                                           : "a column can be compared only with a constant, and "
                                             "text goes in single quotes");
    }
    FilterSyntax test{
        kEqual, {}, (flipped ? right : left).column, {(flipped ? left : right).literal}};
    test.negated = sign == "!=" || sign == "<>";
    if (sign[0] == '=' || test.negated) return test;
    if ((sign[0] == '<') != flipped) {
      test.form = sign.size() == 1 ? kLess : kLessOrEqual;
    } else {
      test.form = sign.size() == 1 ? kGreater : kGreaterOrEqual;
    }
    return test;
  }

  FilterSyntax is_predicate(const Path& column) {
    if (lexer_.accept("null")) return {kIsNull, {}, column};
    if (lexer_.accept("nan")) return {kIsNaN, {}, column};
    if (lexer_.at("true") || lexer_.at("false")) return {kIs, {}, column, {literal()}};
    lexer_.fail_expected("NULL, TRUE, FALSE or NAN");
  }

  FilterSyntax keyword_predicate(const Path& column, bool negated) {
    if (lexer_.accept("in")) {
      lexer_.expect("(");
      FilterSyntax test{kIn, {}, column, {literal()}};
      while (lexer_.accept(",")) test.literals.push_back(literal());
      lexer_.expect(")");
      return test;
    }
    if (lexer_.accept("between")) {
      FilterSyntax both{kAnd, {{kGreaterOrEqual, {}, column, {literal()}}}};
      lexer_.expect("and");
      both.operands.push_back({kLessOrEqual, {}, column, {literal()}});
      return both;
    }
    if (lexer_.accept("like")) return {kLike, {}, column, {like_pattern()}};
    if (negated) lexer_.fail_expected("IN, BETWEEN or LIKE");
    return {kEqual, {}, column, {true}};
  }

  static std::string pyiceberg_pattern(std::string_view written) {
    std::string pattern;
    for (size_t i = 0; i < written.size(); ++i) {
      if (written[i] == '_' || (written[i] == '\\' && !written.substr(i + 1).starts_with('%')))
        pattern += '\\';
      pattern += written[i];
    }
    return pattern;
  }

  // In SQL only the ESCAPE character escapes; in an Expression a backslash does.
  std::string like_pattern() {
    const std::string written = take_string();
    const size_t offset = lexer_.peek().offset;
    const std::string escape = lexer_.accept("escape") ? take_string() : "";
    if (escape.size() > 1) lexer_.fail_at(offset, "ESCAPE takes one ASCII character");
    if (escape.empty() && rule_ == LikeRule::kPyIceberg) return pyiceberg_pattern(written);
    if (escape.empty()) refuse_lone_escape(written);
    std::string pattern;
    for (size_t i = 0; i < written.size(); ++i) {
      const bool escaped = !escape.empty() && written[i] == escape[0];
      if (escaped && ++i == written.size()) lexer_.fail_at(offset, "the pattern ends in an escape");
      if (escaped || written[i] == '\\') pattern += '\\';
      pattern += written[i];
    }
    return pattern;
  }

  std::string take_string() {
    for (const std::string_view variable : lexer_.variables()) {
      lexer_.fail_at(variable.data() - lexer_.text().data(),
                     str("{} is a variable that nothing has set. Put its value there or, if you "
                         "mean this very text, write it between $$ and $$",
                         variable));
    }
    return lexer_.take_string();
  }

  Literal literal() {
    Operand found = operand();
    if (!found.column.empty()) {
      lexer_.fail_at(found.offset, "expected a constant; text goes in single quotes");
    }
    return std::move(found.literal);
  }

  Operand operand() {
    const size_t offset = lexer_.peek().offset;
    const auto constant = [&](Literal value) { return Operand{{}, std::move(value), offset}; };
    if (lexer_.accept("null")) return constant({});
    if (lexer_.accept("true")) return constant(true);
    if (lexer_.accept("false")) return constant(false);
    if (lexer_.peek().kind == Token::Kind::kString) return constant(take_string());
    if (!lexer_.at_name()) return constant(number());
    std::vector<std::string> path = lexer_.take_path();
    if (path.size() == 1 && lexer_.peek().kind == Token::Kind::kString) {
      return constant(typed_literal(path[0], offset));
    }
    if (lexer_.at("("))
      lexer_.fail_at(offset, "functions are not supported in a filter, except intersects_box");
    return {std::move(path), {}, offset};
  }

  Literal number() {
    const bool negative = lexer_.accept("-");
    if (!negative) lexer_.accept("+");
    if (lexer_.peek().kind != Token::Kind::kNumber) lexer_.fail_expected("a column or a constant");
    std::string digits = lexer_.take().text;
    std::erase(digits, '_');
    Literal value((negative ? "-" : "") + digits);
    value.kind = Literal::Kind::kNumber;
    return value;
  }

  Literal typed_literal(const std::string& type_name, size_t offset) {
    const Type type =
        equals_ignoring_case(type_name, "x") ? TypeId::kBinary : Type::parse(type_name);
    const std::string text = take_string();
    auto value = parse_value(type, text);
    if (value) return {type, std::move(*value)};
    // With more digits than microseconds hold, it is as exact as the column that it meets.
    if (type.id == TypeId::kTimestamp || type.id == TypeId::kTimestampTz) {
      if (parse_timestamp(text)) return text;
    }
    lexer_.fail_at(offset, str("{} is not a valid {}", excerpt(text), type.to_string()));
  }

  Lexer lexer_;
  LikeRule rule_;
};

Expression as_in_sql(const FilterSyntax& filter);

Expression without_negation(const FilterSyntax& filter) {
  const Column column(filter.column);
  const Literal value = filter.literals.empty() ? Literal() : filter.literals[0];
  switch (filter.form) {
    case kNot: return !as_in_sql(filter.operands[0]);
    case kEqual:
    case kIn: return column.in(filter.literals);
    case kLess: return column < value;
    case kLessOrEqual: return column <= value;
    case kGreater: return column > value;
    case kGreaterOrEqual: return column >= value;
    case kIsNull: return column.is_null();
    case kIsNaN: return !column.is_null() && column == "NaN";
    case kIs: return !column.is_null() && column == value;
    case kLike: return column.like(value.text);
    case kInBox: return {Expression::Op::kInBox, {}, filter.column, filter.literals};
    default: break;
  }
  Expression chain{filter.form == kAnd ? Expression::Op::kAnd : Expression::Op::kOr};
  for (const FilterSyntax& operand : filter.operands) chain.operands.push_back(as_in_sql(operand));
  return chain;
}

Expression as_in_sql(const FilterSyntax& filter) {
  return filter.negated ? !without_negation(filter) : without_negation(filter);
}

}  // namespace

FilterSyntax parse_filter(std::string_view text, LikeRule rule) {
  return Parser(text, rule).parse();
}

Expression Expression::parse(std::string_view text) {
  return as_in_sql(parse_filter(text, LikeRule::kSql));
}

}  // namespace nunatak
