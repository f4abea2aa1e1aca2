#include "base/lexer.h"

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "base/limits.h"
#include "base/text.h"

namespace nunatak {
namespace {

bool starts_word(char c) { return is_letter(c) || c == '_' || (c & 0x80) != 0; }
bool continues_word(char c) { return starts_word(c) || is_digit(c); }

}  // namespace

Lexer::Lexer(std::string_view text, std::string_view description)
    : text_(text), description_(description) {
  if (!is_utf8(text)) fail(kInvalidArgument, "the {} is not UTF-8", description);
  advance();
}

void Lexer::advance() {
  const std::string_view rest = trim(text_.substr(at_));
  at_ = rest.empty() ? text_.size() : rest.data() - text_.data();
  token_ = {.offset = at_};
  if (rest.empty()) return;
  const char first = rest[0];
  if (first == '\'' || first == '"' || first == '`') return read_quoted(first);
  if (is_digit(first) || (first == '.' && rest.size() > 1 && is_digit(rest[1]))) {
    read_number();
  } else if (starts_word(first)) {
    token_.kind = Token::Kind::kWord;
    while (at_ < text_.size() && continues_word(text_[at_])) ++at_;
  } else {
    token_.kind = Token::Kind::kSymbol;
    const std::string_view pair = rest.substr(0, 2);
    at_ += pair == "<=" || pair == ">=" || pair == "<>" || pair == "!=" || pair == "==" ? 2 : 1;
  }
  token_.text = text_.substr(token_.offset, at_ - token_.offset);
}

void Lexer::read_quoted(char quote) {
  token_.kind = quote == '\'' ? Token::Kind::kString : Token::Kind::kQuotedName;
  for (;;) {
    const size_t end = text_.find(quote, at_ + 1);
    if (end == text_.npos) fail_at(token_.offset, "this quote is never closed");
    token_.text += text_.substr(at_ + 1, end - at_ - 1);
    at_ = end + 1;
    if (at_ == text_.size() || text_[at_] != quote) return;
    token_.text += quote;
  }
}

void Lexer::read_number() {
  token_.kind = Token::Kind::kNumber;
  const auto char_at = [&](size_t i) { return i < text_.size() ? text_[i] : '\0'; };
  const auto skip_digits = [&] {
    while (is_digit(char_at(at_))) ++at_;
  };
  skip_digits();
  if (char_at(at_) == '.') {
    ++at_;
    skip_digits();
  }
  if (char_at(at_) == 'e' || char_at(at_) == 'E') {
    const size_t digits = at_ + (char_at(at_ + 1) == '-' || char_at(at_ + 1) == '+' ? 2 : 1);
    if (is_digit(char_at(digits))) {
      at_ = digits;
      skip_digits();
    }
  }
}

Token Lexer::take() {
  Token taken = std::move(token_);
  advance();
  return taken;
}

bool Lexer::at(std::string_view word_or_symbol) const {
  return (token_.kind == Token::Kind::kWord || token_.kind == Token::Kind::kSymbol) &&
         equals_ignoring_case(token_.text, word_or_symbol);
}

bool Lexer::accept(std::string_view word_or_symbol) {
  if (!at(word_or_symbol)) return false;
  advance();
  return true;
}

void Lexer::expect(std::string_view word_or_symbol) {
  if (!accept(word_or_symbol)) fail_expected(excerpt(word_or_symbol));
}

void Lexer::expect_end() const {
  if (!at_end()) fail_at(token_.offset, "unexpected " + excerpt(token_.text));
}

bool Lexer::at_name() const {
  return token_.kind == Token::Kind::kWord || token_.kind == Token::Kind::kQuotedName;
}

std::string Lexer::take_name() {
  if (!at_name()) fail_expected("a name");
  return take().text;
}

std::vector<std::string> Lexer::take_path() {
  std::vector<std::string> path{take_name()};
  while (accept(".")) path.push_back(take_name());
  return path;
}

int Lexer::take_int() {
  const auto value = parse_number<int>(token_.text);
  if (token_.kind != Token::Kind::kNumber || !value) fail_expected("a whole number");
  advance();
  return *value;
}

void Lexer::fail_expected(std::string_view what) const {
  fail_at(token_.offset,
          str("expected {}, found {}", what, at_end() ? "the end" : excerpt(token_.text)));
}

void Lexer::fail_at(size_t offset, std::string_view problem) const {
  fail(kInvalidArgument, "{} {}, at character {}: {}", description_, excerpt(text_),
       count_code_points(text_.substr(0, offset)) + 1, problem);
}

Lexer::Nested::Nested(Lexer& lexer) : lexer_(lexer) {
  if (lexer.depth_ >= kMaxNesting) {
    lexer.fail_at(lexer.token_.offset, str("it nests past the limit of {} levels", kMaxNesting));
  }
  ++lexer.depth_;
}

std::string quote_name(std::string_view name) {
  if (!name.empty() && starts_word(name[0]) && std::ranges::all_of(name, continues_word)) {
    return std::string(name);
  }
  return '"' + join(split(name, '"'), "\"\"") + '"';
}

}  // namespace nunatak
