#include "kernel/base/lexer.h"

#include <algorithm>
#include <utility>

#include "kernel/base/error.h"
#include "kernel/base/limits.h"
#include "kernel/base/text.h"

namespace nunatak {
namespace {

// After a backslash: x and up to two hexadecimal digits, or up to three octal ones.
std::optional<char> take_numbered_byte(std::string_view text, size_t& at) {
  const bool is_hex = text.substr(at).starts_with('x');
  const std::string_view digits = text.substr(at + is_hex, is_hex ? 2 : 3);
  unsigned byte = 0;
  const auto [end, error] =
      std::from_chars(digits.data(), digits.data() + digits.size(), byte, is_hex ? 16 : 8);
  if (error != std::errc()) return std::nullopt;
  at = end - text.data();
  return static_cast<char>(byte);
}

bool starts_word(char c) { return is_letter(c) || c == '_' || (c & 0x80) != 0; }
bool continues_word(char c) { return starts_word(c) || is_digit(c); }

// The bytes of a space or an invisible mark outside ASCII at the start of the text, or 0. Pasted
// text has them, and as part of a word one would turn the WHERE of a DELETE into an alias.
size_t wide_space_size(std::string_view text) {
  constexpr std::pair<std::string_view, std::string_view> kRanges[] = {
      {"\xC2\x85", "\xC2\x85"}, {"\u00A0", "\u00A0"}, {"\u1680", "\u1680"}, {"\u2000", "\u200F"},
      {"\u2028", "\u202F"},     {"\u205F", "\u2060"}, {"\u3000", "\u3000"}, {"\uFEFF", "\uFEFF"}};
  if (text.empty() || (text[0] & 0x80) == 0) return 0;
  for (const auto& [first, last] : kRanges) {
    const std::string_view start = text.substr(0, first.size());
    if (start >= first && start <= last) return first.size();
  }
  return 0;
}

}  // namespace

bool Token::is(std::string_view word_or_symbol) const {
  return (kind == Kind::kWord || kind == Kind::kSymbol) &&
         equals_ignoring_case(text, word_or_symbol);
}

Lexer::Lexer(std::string_view text, std::string_view description, Quoting quoting)
    : text_(text), description_(description), quoting_(quoting) {
  if (!is_utf8(text)) {
    fail(kInvalidArgument, "the {} is not UTF-8", description.empty() ? "SQL" : description);
  }
  advance();
}

void Lexer::advance() {
  skip_space_and_comments();
  token_ = {.offset = at_};
  if (at_ < text_.size()) read_token();
  token_.written = text_.substr(token_.offset, at_ - token_.offset);
}

void Lexer::skip_space_and_comments() {
  for (;;) {
    at_ = std::min(text_.find_first_not_of(" \t\n\r\f\v", at_), text_.size());
    if (const size_t space = wide_space_size(text_.substr(at_))) {
      at_ += space;
      continue;
    }
    const auto next_is = [&](std::string_view pair) { return text_.substr(at_).starts_with(pair); };
    if (next_is("--")) {
      at_ = std::min(text_.find_first_of("\n\r", at_), text_.size());
      continue;
    }
    if (!next_is("/*")) return;
    const size_t start = at_;
    size_t depth = 0;
    do {
      if (at_ == text_.size()) fail_at(start, "this comment is never closed");
      const bool opens = next_is("/*");
      const bool closes = next_is("*/");
      depth = depth + opens - closes;
      at_ += opens || closes ? 2 : 1;
    } while (depth > 0);
  }
}

void Lexer::read_token() {
  const std::string_view rest = text_.substr(at_);
  const char first = rest[0];
  const bool is_spark = quoting_ == Quoting::kSpark;
  const auto opens_string = [](std::string_view text) {
    return text.starts_with('\'') || text.starts_with('"');
  };
  if (is_spark && opens_string(rest)) return read_spark_string(false);
  if (is_spark && (first == 'r' || first == 'R') && opens_string(rest.substr(1)))
    return read_spark_string(true);
  if (opens_string(rest) || first == '`') return read_quoted(first);
  if (!is_spark && (rest.starts_with("E'") || rest.starts_with("e'"))) return read_escaped_string();
  if (!is_spark && first == '$' && read_dollar_quoted()) return;
  const bool follows_name =
      is_spark && at_ > 0 && (continues_word(text_[at_ - 1]) || text_[at_ - 1] == '`');
  if (is_digit(first) || (first == '.' && rest.size() > 1 && is_digit(rest[1]) && !follows_name)) {
    read_number();
  } else if (starts_word(first)) {
    read_word();
  } else {
    token_.kind = Token::Kind::kSymbol;
    const std::string_view pair = rest.substr(0, 2);
    constexpr std::string_view kPairs[] = {"<=", ">=", "<>", "!=", "==", "=>", "::", ":="};
    at_ += std::ranges::count(kPairs, pair) > 0 ? 2 : 1;
  }
  token_.text = text_.substr(token_.offset, at_ - token_.offset);
}

void Lexer::read_word() {
  token_.kind = Token::Kind::kWord;
  while (at_ < text_.size() && (continues_word(text_[at_]) || text_[at_] == '$') &&
         wide_space_size(text_.substr(at_)) == 0)
    ++at_;
}

void Lexer::read_spark_string(bool is_raw) {
  token_.kind = Token::Kind::kString;
  at_ += is_raw ? 1 : 0;
  for (const char quote = text_[at_++]; at_ < text_.size();) {
    const char c = text_[at_++];
    if (c == '\\' && !is_raw && at_ < text_.size()) {
      read_spark_escape();
    } else if (c != quote) {
      token_.text += c;
    } else if (!is_raw && at_ < text_.size() && text_[at_] == quote) {
      token_.text += text_[at_++];
    } else {
      return;
    }
  }
  fail_at(token_.offset, "this quote is never closed");
}

// After its backslash.
void Lexer::read_spark_escape() {
  const auto take_code = [&](std::string_view prefix, size_t digits,
                             int base) -> std::optional<char32_t> {
    const std::string_view text = text_.substr(at_, prefix.size() + digits);
    uint32_t code = 0;
    const char* const end = text.data() + text.size();
    if (!text.starts_with(prefix) || text.size() != prefix.size() + digits ||
        std::from_chars(end - digits, end, code, base).ptr != end || (base == 8 && code > 0177))
      return std::nullopt;
    at_ += text.size();
    return code;
  };
  auto code = take_code("u", 4, 16);
  if (const auto low = code && *code >> 10 == 0x36 ? take_code("\\u", 4, 16) : std::nullopt)
    code = 0x10000 + ((*code & 0x3FF) << 10) + (*low & 0x3FF);
  if (!code) code = take_code("U", 8, 16);
  if (!code) code = take_code("", 3, 8);
  if (code)
    return append_code_point(token_.text, *code >> 11 == 0x1B || *code > 0x10FFFF ? U'?' : *code);
  constexpr std::string_view kLetters = "0bnrtZ";
  const char c = text_[at_++];
  if (c == '%' || c == '_') token_.text += '\\';  // It is left for LIKE.
  token_.text += kLetters.find(c) == kLetters.npos ? c : "\0\b\n\r\t\x1A"[kLetters.find(c)];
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

// E'...', in which a backslash escapes. Numeric escapes are left to DuckDB, which reads `written`.
void Lexer::read_escaped_string() {
  constexpr std::string_view kLetters = "bfnrt";
  token_.kind = Token::Kind::kString;
  for (at_ += 2; at_ < text_.size();) {
    const char c = text_[at_++];
    const bool has_next = at_ < text_.size();
    if (const auto byte = c == '\\' ? take_numbered_byte(text_, at_) : std::nullopt) {
      token_.text += *byte;
    } else if (c == '\\' && has_next) {
      const size_t letter = kLetters.find(text_[at_++]);
      token_.text += letter == kLetters.npos ? text_[at_ - 1] : "\b\f\n\r\t"[letter];
    } else if (c != '\'') {
      token_.text += c;
    } else if (has_next && text_[at_] == '\'') {
      token_.text += text_[at_++];
    } else {
      return;
    }
  }
  fail_at(token_.offset, "this quote is never closed");
}

// $$...$$ or $tag$...$tag$.
bool Lexer::read_dollar_quoted() {
  size_t end = at_ + 1;
  if (end < text_.size() && is_digit(text_[end])) return false;
  while (end < text_.size() && continues_word(text_[end])) ++end;
  if (end == text_.size() || text_[end] != '$') return false;
  const std::string_view tag = text_.substr(at_, ++end - at_);
  const size_t close = text_.find(tag, end);
  if (close == text_.npos) fail_at(token_.offset, "this quote is never closed");
  token_.kind = Token::Kind::kString;
  token_.text = text_.substr(end, close - end);
  at_ = close + tag.size();
  return true;
}

void Lexer::read_number() {
  token_.kind = Token::Kind::kNumber;
  const auto char_at = [&](size_t i) { return i < text_.size() ? text_[i] : '\0'; };
  const auto skip_digits = [&] {
    while (is_digit(char_at(at_))) {  // As in 1_000.
      at_ += char_at(at_ + 1) == '_' && is_digit(char_at(at_ + 2)) ? 2 : 1;
    }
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
  if (quoting_ != Quoting::kSpark) return;
  const size_t digits_end = at_;
  read_word();
  const std::string suffix = to_lower(text_.substr(digits_end, at_ - digits_end));
  const std::string_view digits = text_.substr(token_.offset, digits_end - token_.offset);
  const bool is_typed =
      std::ranges::count(std::array{"", "l", "s", "y", "d", "f", "bd"}, suffix) > 0;
  if (is_typed && digits.find('_') == digits.npos) token_.kind = Token::Kind::kNumber;
}

Token Lexer::take() {
  Token taken = std::move(token_);
  advance();
  return taken;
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

std::string Lexer::take_string() {
  if (token_.kind != Token::Kind::kString) fail_expected("text in single quotes");
  if (!is_utf8(token_.text)) fail_at(token_.offset, "text must be UTF-8");
  return take().text;
}

std::vector<std::string_view> Lexer::variables() const {
  const bool is_string = token_.kind == Token::Kind::kString;
  const bool is_plain_text = token_.written.starts_with('\'') ||
                             token_.kind == Token::Kind::kQuotedName ||
                             (is_string && quoting_ == Quoting::kSpark);
  if (!is_plain_text && (is_string || !token_.written.ends_with('$'))) return {};
  std::vector<std::string_view> found;
  // Outside quotes, the token ends with the variable's first character.
  const std::string_view text =
      is_plain_text ? token_.written : text_.substr(token_.offset, token_.written.size() + 200);
  for (size_t at = text.find("${"); at < token_.written.size(); at = text.find("${", at + 1)) {
    size_t end = at + 2;
    while (end < text.size() && (continues_word(text[end]) || text[end] == '.' || text[end] == ':'))
      ++end;
    if (end == text.size() || text[end] != '}' || !starts_word(text[at + 2])) continue;
    found.push_back(text.substr(at, end + 1 - at));
  }
  return found;
}

std::string Lexer::place_of(size_t offset) const {
  const std::string_view before = text_.substr(0, offset);
  if (!description_.empty()) {
    return str("{} {}, at character {}", description_, excerpt(text_),
               count_code_points(before) + 1);
  }
  return str("line {}, column {}", std::ranges::count(before, '\n') + 1,
             count_code_points(before.substr(before.rfind('\n') + 1)) + 1);
}

void Lexer::fail_expected(std::string_view what) const {
  fail_at(token_.offset,
          str("expected {}, found {}", what, at_end() ? "the end" : excerpt(token_.text)));
}

void Lexer::fail_at(size_t offset, std::string_view problem) const {
  fail(kInvalidArgument, "{}: {}", place_of(offset), problem);
}

Lexer::Nested::Nested(Lexer& lexer) : lexer_(lexer) {
  if (lexer.depth_ >= kMaxNesting) {
    lexer.fail_at(lexer.token_.offset, str("it nests past the limit of {} levels", kMaxNesting));
  }
  ++lexer.depth_;
}

std::string quote_name(std::string_view name) {
  bool is_word = !name.empty() && starts_word(name[0]);
  for (size_t at = 0; is_word && at < name.size(); ++at) {
    is_word = continues_word(name[at]) && wide_space_size(name.substr(at)) == 0;
  }
  return is_word ? std::string(name) : in_quotes(name, '"');
}

std::string in_quotes(std::string_view text, char mark) {
  return mark + join(split(text, mark), std::string(2, mark)) + mark;
}

void refuse_lone_escape(std::string_view pattern) {
  if (pattern.find("\\_") == pattern.npos) return;
  fail(kInvalidArgument,
       "in the pattern {} a backslash escapes nothing, so _ is any character. For a plain _, add "
       "ESCAPE '\\'; to keep this meaning, add ESCAPE '!'",
       excerpt(pattern));
}

}  // namespace nunatak
