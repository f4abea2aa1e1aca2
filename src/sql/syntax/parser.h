// Reads the parts that statements are made of. Queries and expressions are not parsed: they are
// taken as tokens, for their dialect.
#pragma once

#include "nunatak/value.h"
#include "sql/syntax/tokens.h"

namespace nunatak::sql {

struct Name {
  std::vector<std::string> parts;
  size_t offset = kNowhere;
};

class Parser : public Lexer {
 public:
  explicit Parser(std::string_view text, std::string_view description = {},
                  Quoting quoting = Quoting::kStandard)
      : Lexer(text, description, quoting), may_have_variables_(text.find("${") != text.npos) {}

  using Words = std::initializer_list<std::string_view>;

  // `phrase` is words with spaces between them. All of them are taken, or none.
  bool accept_phrase(std::string_view phrase);
  bool accept_any(Words words);
  Token peek_second() const;
  bool at_statement_end() const { return at_end() || at(";"); }

  bool may_have_variables() const { return may_have_variables_; }

  Name take_dotted_name();
  std::string take_name_or_string();
  int64_t take_long();
  // Calls `take_item` for each item between commas.
  void take_list(const std::function<void()>& take_item);
  void take_list_in_parentheses(const std::function<void()>& take_item);
  // A key, which may have dots without having quotes.
  std::string take_key();
  // ('a' = 'b', ...)
  Properties take_properties();

  // Up to one of `stops` outside brackets and CASE, a bracket that it did not open, or the end of
  // the statement. `what` is expected if that leaves nothing.
  Tokens take_until(Words stops, std::string_view what);
  Tokens take_group();  // What is between the parentheses that come next.
  // A term of a partitioning or a sort order, or a list of them, as text.
  std::string take_terms_until(Words stops);

  // Since the last call: the highest number of a parameter.
  size_t take_parameter_count() { return question_marks_ = 0, std::exchange(parameters_, 0); }
  bool has_seen_parameters() const { return parameters_ > 0; }
  // With these, :name and $name stand for the parameter at that name's position.
  void name_parameters(const std::vector<std::string>* names) { parameter_names_ = names; }
  bool has_named_parameters() const { return parameter_names_ != nullptr; }

 private:
  Token take_for_query(const Token& previous);
  std::optional<size_t> take_named_parameter(const Token& previous, const Token& mark);

  bool may_have_variables_;
  size_t question_marks_ = 0;
  size_t parameters_ = 0;
  const std::vector<std::string>* parameter_names_ = nullptr;
};

}  // namespace nunatak::sql
