// SQL predicates over one table's columns and constants.
#include "kernel/base/error.h"
#include "kernel/base/lexer.h"
#include "kernel/base/text.h"
#include "kernel/types/value_text.h"
#include "nunatak/expression.h"

namespace nunatak {
namespace {

using Op = Expression::Op;

class Parser {
 public:
  explicit Parser(std::string_view text) : lexer_(text, "filter") {}

  Expression parse() {
    Expression result = disjunction();
    lexer_.expect_end();
    return result;
  }

 private:
  struct Operand {
    std::vector<std::string> column;  // Empty for a literal.
    Literal literal;
    size_t offset = 0;
  };

  Expression disjunction() {
    Expression result = conjunction();
    while (lexer_.accept("or")) result = std::move(result) || conjunction();
    return result;
  }

  Expression conjunction() {
    Expression result = negation();
    while (lexer_.accept("and")) result = std::move(result) && negation();
    return result;
  }

  Expression negation() {
    if (!lexer_.at("not") && !lexer_.at("(")) return predicate();
    const Lexer::Nested nested(lexer_);
    if (lexer_.take().text != "(") return !negation();
    Expression inner = disjunction();
    lexer_.expect(")");
    return inner;
  }

  std::optional<Expression> box_test() {
    Lexer ahead = lexer_;
    if (!ahead.accept("intersects_box") || !ahead.accept("(")) return std::nullopt;
    lexer_.take();
    lexer_.take();
    Expression test{.op = Op::kInBox, .column = lexer_.take_path()};
    while (lexer_.accept(",")) test.literals.push_back(literal());
    lexer_.expect(")");
    return test;
  }

  Expression predicate() {
    if (auto test = box_test()) return std::move(*test);
    const Operand left = operand();
    for (const std::string_view sign : {"=", "==", "!=", "<>", "<", "<=", ">", ">="}) {
      if (lexer_.accept(sign)) return comparison(left, sign, operand());
    }
    if (left.column.empty()) {
      if (left.literal.kind != Literal::Kind::kBoolean) lexer_.fail_expected("a comparison");
      return {.op = left.literal.text == "true" ? Op::kAnd : Op::kOr};
    }
    const Column column(left.column);
    const bool is_test = lexer_.accept("is");
    const bool negated = lexer_.accept("not");
    Expression test = is_test ? is_predicate(column) : keyword_predicate(column, negated);
    return negated ? !std::move(test) : std::move(test);
  }

  Expression comparison(const Operand& left, std::string_view sign, const Operand& right) {
    const bool flipped = left.column.empty();
    if (flipped == right.column.empty()) {
      lexer_.fail_at(right.offset, flipped ? "one side of a comparison must be a column"
                                           : "a column can be compared only with a constant, and "
                                             "text goes in single quotes");
    }
    const Column column(flipped ? right.column : left.column);
    const Literal& value = flipped ? left.literal : right.literal;
    if (sign[0] == '=') return column == value;
    if (sign == "!=" || sign == "<>") return column != value;
    if ((sign[0] == '<') != flipped) return sign.size() == 1 ? column < value : column <= value;
    return sign.size() == 1 ? column > value : column >= value;
  }

  Expression is_predicate(const Column& column) {
    if (lexer_.accept("null")) return column.is_null();
    if (lexer_.accept("nan")) return !column.is_null() && column == "NaN";
    if (lexer_.at("true") || lexer_.at("false")) return !column.is_null() && column == literal();
    lexer_.fail_expected("NULL, TRUE, FALSE or NAN");
  }

  Expression keyword_predicate(const Column& column, bool negated) {
    if (lexer_.accept("in")) {
      lexer_.expect("(");
      std::vector<Literal> values{literal()};
      while (lexer_.accept(",")) values.push_back(literal());
      lexer_.expect(")");
      return column.in(std::move(values));
    }
    if (lexer_.accept("between")) {
      Expression from = column >= literal();
      lexer_.expect("and");
      return std::move(from) && column <= literal();
    }
    if (lexer_.accept("like")) return column.like(like_pattern());
    if (negated) lexer_.fail_expected("IN, BETWEEN or LIKE");
    return column == true;
  }

  // In SQL only the ESCAPE character escapes; in an Expression a backslash does.
  std::string like_pattern() {
    const std::string written = take_string();
    const size_t offset = lexer_.peek().offset;
    const std::string escape = lexer_.accept("escape") ? take_string() : "";
    if (escape.size() > 1) lexer_.fail_at(offset, "ESCAPE takes one ASCII character");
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
};

}  // namespace

Expression Expression::parse(std::string_view text) { return Parser(text).parse(); }

}  // namespace nunatak
