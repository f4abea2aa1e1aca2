#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace nunatak {

struct Token {
  enum class Kind { kWord, kQuotedName, kString, kNumber, kSymbol, kEnd };
  Kind kind = Kind::kEnd;
  std::string text;  // Without its quotes.
  size_t offset = 0;
};

// Reads the small SQL-like languages: predicates, schemas, partitionings and sort orders.
// Errors are kInvalidArgument, and point at the place.
class Lexer {
 public:
  Lexer(std::string_view text, std::string_view description);

  const Token& peek() const { return token_; }
  Token take();
  // Words match in any letter case; quoted text never matches.
  bool at(std::string_view word_or_symbol) const;
  bool accept(std::string_view word_or_symbol);
  void expect(std::string_view word_or_symbol);
  void expect_end() const;
  bool at_end() const { return token_.kind == Token::Kind::kEnd; }
  bool at_name() const;

  std::string take_name();
  std::vector<std::string> take_path();  // Names joined by dots.
  int take_int();

  [[noreturn]] void fail_expected(std::string_view what) const;
  [[noreturn]] void fail_at(size_t offset, std::string_view problem) const;

  // Refuses nesting past kMaxNesting for as long as it lives.
  class Nested {
   public:
    explicit Nested(Lexer& lexer);
    ~Nested() { --lexer_.depth_; }
    Nested(const Nested&) = delete;
    Nested& operator=(const Nested&) = delete;

   private:
    Lexer& lexer_;
  };

 private:
  void advance();
  void read_quoted(char quote);
  void read_number();

  std::string_view text_;
  std::string_view description_;
  size_t at_ = 0;
  int depth_ = 0;
  Token token_;
};

// As it is if the lexer would read it as one word, else in double quotes.
std::string quote_name(std::string_view name);

}  // namespace nunatak
