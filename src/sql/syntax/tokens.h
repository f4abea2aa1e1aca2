// Parts of a query are put together as tokens, never as text, so that what a user wrote inside a
// string, a comment or a quoted name stays there.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "kernel/base/lexer.h"

namespace nunatak::sql {

using Tokens = std::vector<Token>;
using TokenSpan = std::span<const Token>;

inline constexpr size_t kNowhere = SIZE_MAX;  // The offset of a token that we made.

// `text` is our own SQL.
Tokens sql(std::string_view text);
Tokens name_token(std::string name);
Tokens string_token(std::string text);
Tokens number_token(int64_t number);
Tokens parameter_token(size_t number);

Tokens& operator+=(Tokens& tokens, TokenSpan more);
Tokens& operator+=(Tokens& tokens, std::string_view our_sql);
inline Tokens operator+(Tokens tokens, TokenSpan more) { return std::move(tokens += more); }
inline Tokens operator+(Tokens tokens, std::string_view our_sql) {
  return std::move(tokens += our_sql);
}
Tokens in_parentheses(TokenSpan tokens);
Tokens joined(const std::vector<Tokens>& parts, std::string_view separator = ",");

inline bool opens_group(const Token& token) {
  return token.is("(") || token.is("[") || token.is("{");
}
inline bool closes_group(const Token& token) {
  return token.is(")") || token.is("]") || token.is("}");
}
inline bool touches(const Token& left, const Token& right) {
  return !left.written.empty() && std::to_address(left.written.end()) == right.written.data();
}
bool is_any(const Token& token, std::initializer_list<std::string_view> words);
bool starts_query(const Token& token);
// A token that matches nothing, past either end.
const Token& token_at(TokenSpan tokens, size_t index);
// The index of the bracket that closes the one at `open`. Brackets must be balanced.
size_t group_end(TokenSpan tokens, size_t open);
std::vector<TokenSpan> split_at_commas(TokenSpan tokens);
// Reads names joined by dots from `at`, and moves it past them.
std::vector<std::string> read_path(TokenSpan tokens, size_t& at);

// From one token of a text to another, as it was written, with its comments.
std::string text_of(const Token& first, const Token& last);

struct Rendered {
  // Where the token at this place of `text` was written, or else the last one before it that was.
  size_t origin_of(size_t offset) const;

  std::string text;
  std::vector<std::pair<size_t, size_t>> origins;
};
Rendered render(TokenSpan tokens);

// Rewrites Spark's spellings of types and constructors as DuckDB's.
Tokens without_spark_spellings(TokenSpan tokens);

}  // namespace nunatak::sql
