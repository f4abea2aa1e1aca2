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
  std::string_view written;  // Points into the lexer's text.

  // Words match in any letter case; quoted text never matches.
  bool is(std::string_view word_or_symbol) const;
  bool is_name() const { return kind == Kind::kWord || kind == Kind::kQuotedName; }
};

// In Spark's, "a" is a string, a backslash escapes, and a name may begin with a digit.
enum class Quoting { kStandard, kSpark };

// Reads SQL, and the small languages like it: predicates, schemas, partitionings and sort orders.
// Strings and comments end where DuckDB, or Spark, ends them. Errors are kInvalidArgument, and
// point at the place. A copy looks ahead.
class Lexer {
 public:
  // Without a description, the text is a script, and places are lines and columns.
  explicit Lexer(std::string_view text, std::string_view description = {},
                 Quoting quoting = Quoting::kStandard);

  std::string_view text() const { return text_; }
  Quoting quoting() const { return quoting_; }
  void set_quoting(Quoting quoting) { quoting_ = quoting; }  // For the tokens after the next.

  const Token& peek() const { return token_; }
  Token take();
  bool at(std::string_view word_or_symbol) const { return token_.is(word_or_symbol); }
  bool accept(std::string_view word_or_symbol);
  void expect(std::string_view word_or_symbol);
  void expect_end() const;
  bool at_end() const { return token_.kind == Token::Kind::kEnd; }
  bool at_name() const { return token_.is_name(); }

  std::string take_name();
  std::vector<std::string> take_path();  // Names joined by dots.
  int take_int();
  std::string take_string();

  // Each ${name} that the next token holds or begins.
  std::vector<std::string_view> variables() const;

  std::string place_of(size_t offset) const;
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
  void skip_space_and_comments();
  void read_token();
  void read_quoted(char quote);
  void read_escaped_string();
  void read_spark_string(bool is_raw);
  void read_spark_escape();
  bool read_dollar_quoted();
  void read_number();
  void read_word();

  std::string_view text_;
  std::string_view description_;
  Quoting quoting_;
  size_t at_ = 0;
  int depth_ = 0;
  Token token_;
};

// As it is if the lexer would read it as one word, else in double quotes.
std::string quote_name(std::string_view name);
// Between two of `mark`, which is doubled inside.
std::string in_quotes(std::string_view text, char mark);

// For a LIKE with no ESCAPE. Throws if the pattern has \_, which other dialects read as a plain _.
void refuse_lone_escape(std::string_view pattern);

}  // namespace nunatak
