// Tokens, lexed in Spark's way, become a tree. Errors carry the offset of their token.
#pragma once

#include "sql/spark/syntax/tree.h"
#include "sql/spark/values/times.h"

namespace nunatak::spark {

struct PlacedError : Error {
  PlacedError(const Error& error, size_t place) : Error(error), offset(place) {}
  size_t offset;
};

// Runs `body`, giving what it throws this place unless it has one.
template <typename Body>
auto placed(size_t offset, Body&& body) -> decltype(body()) {
  try {
    return body();
  } catch (const PlacedError&) {
    throw;
  } catch (const Error& error) {
    if (offset == sql::kNowhere) throw;
    throw PlacedError(error, offset);
  }
}

class Parser {
 public:
  // The zone is that of timestamps that name none.
  Parser(sql::TokenSpan tokens, const Zone& zone) : tokens_(tokens), zone_(zone) {}

  QueryNode take_query();
  Expr take_expression();
  DataType take_type();
  DataType take_schema();  // A type, or the fields of a struct.
  void expect_end() const;

  // Of every call so far.
  const std::vector<std::pair<Names, size_t>>& functions() const { return functions_; }

 private:
  using Words = std::initializer_list<std::string_view>;

  // Counts a level of the tree for as long as it lives.
  class Deeper {
   public:
    explicit Deeper(Parser& parser) : parser_(parser), depth_(parser.depth_) { add(); }
    ~Deeper() { parser_.depth_ = depth_; }
    Deeper(const Deeper&) = delete;
    Deeper& operator=(const Deeper&) = delete;
    void add();

   private:
    Parser& parser_;
    size_t depth_;
  };

  // parser.cc
  const Token& peek(size_t ahead = 0) const { return sql::token_at(tokens_, at_ + ahead); }
  const Token& take();
  bool at(std::string_view phrase) const;  // Words with spaces between them.
  bool at_any(Words phrases) const;
  bool accept(std::string_view phrase);
  bool accept_any(Words phrases);
  bool accept_touching(std::string_view symbols);  // An operator of several tokens.
  void expect(std::string_view phrase);
  [[noreturn]] void fail_expected(std::string_view what) const;
  [[noreturn]] void refuse_here(std::string_view what) const;
  std::string take_name();
  Names take_path();
  Names take_names_in_parentheses();
  int take_int();
  bool at_query(size_t ahead = 0) const;
  bool at_alias() const;
  DataType take_fields();
  std::optional<Unit> accept_unit();

  // literals.cc
  std::optional<Expr> take_literal();
  Expr take_number(bool is_negative);
  Expr take_typed_text();
  Expr take_interval();

  // expressions.cc
  Exprs take_expressions();
  Expr take_named();  // With any alias.
  Expr take_joined(std::string_view word);
  Expr take_predicate();
  Expr take_match(Expr value, const std::string& function);
  Expr take_in(Expr value);
  Expr take_operators(size_t level);
  Expr take_unary();
  Expr take_primary();
  Expr take_parenthesized();
  Expr take_case();
  Expr take_name_or_call();
  Expr take_star(Names qualifier, size_t offset);
  bool take_special_arguments(Expr& call);
  Expr take_call(Names name, size_t offset);
  std::vector<SortKey> take_sort_keys();
  Window take_window();
  Window::Bound take_bound();

  // queries.cc
  std::shared_ptr<const QueryNode> take_subquery();
  QueryNode take_combined(bool only_intersections);
  QueryNode take_simple_query();
  QueryNode take_select(std::optional<FromNode> from);
  QueryNode take_values();
  Grouping take_grouping();
  bool take_ordering(QueryNode& query);
  QueryNode take_pipe(QueryNode input);

  // from_clauses.cc
  FromNode take_from();
  FromNode take_joins(FromNode left);
  FromNode take_table();
  void take_alias(FromNode& from);
  FromNode take_lateral_view(FromNode input);
  FromNode take_pivot(FromNode input);

  sql::TokenSpan tokens_;
  const Zone& zone_;
  size_t at_ = 0;
  size_t depth_ = 0;
  std::vector<std::pair<Names, size_t>> functions_;
};

// SELECT * FROM the one or the other.
QueryNode select_all(FromNode from);
QueryNode select_all(QueryNode query);
// The text must outlive them. They have no offsets.
sql::Tokens tokens_of(std::string_view text);
DataType parse_schema(std::string_view text);

}  // namespace nunatak::spark
