#include "sql/syntax/tokens.h"

#include <algorithm>

#include "kernel/base/error.h"

namespace nunatak::sql {

using Kind = Token::Kind;

Tokens sql(std::string_view text) {
  Tokens tokens;
  for (Lexer lexer(text); !lexer.at_end();) {
    Token token = lexer.take();
    tokens.push_back({token.kind, std::move(token.text), kNowhere});
  }
  return tokens;
}

Tokens name_token(std::string name) { return {{Kind::kQuotedName, std::move(name), kNowhere}}; }
Tokens string_token(std::string text) { return {{Kind::kString, std::move(text), kNowhere}}; }
Tokens number_token(int64_t number) { return {{Kind::kNumber, std::to_string(number), kNowhere}}; }
Tokens parameter_token(size_t number) { return {{Kind::kSymbol, str("${}", number), kNowhere}}; }

Tokens& operator+=(Tokens& tokens, TokenSpan more) {
  tokens.insert(tokens.end(), more.begin(), more.end());
  return tokens;
}

Tokens& operator+=(Tokens& tokens, std::string_view our_sql) { return tokens += sql(our_sql); }

Tokens in_parentheses(TokenSpan tokens) { return sql("(") + tokens + ")"; }

Tokens joined(const std::vector<Tokens>& parts, std::string_view separator) {
  const Tokens between = sql(separator);
  Tokens all;
  for (const Tokens& part : parts) {
    if (&part != parts.data()) all += between;
    all += part;
  }
  return all;
}

bool is_any(const Token& token, std::initializer_list<std::string_view> words) {
  return std::ranges::any_of(words, [&](std::string_view word) { return token.is(word); });
}

bool starts_query(const Token& token) {
  return is_any(token,
                {"select", "with", "from", "values", "table", "pivot", "unpivot", "summarize"});
}

const Token& token_at(TokenSpan tokens, size_t index) {
  static const Token kNothing{.offset = kNowhere};
  return index < tokens.size() ? tokens[index] : kNothing;
}

size_t group_end(TokenSpan tokens, size_t open) {
  size_t at = open;
  for (int depth = 1; depth > 0 && ++at < tokens.size();) {
    if (tokens[at].kind == Kind::kSymbol)
      depth += opens_group(tokens[at]) - closes_group(tokens[at]);
  }
  return at;
}

std::vector<TokenSpan> split_at_commas(TokenSpan tokens) {
  std::vector<TokenSpan> parts;
  size_t first = 0;
  for (size_t at = 0; at < tokens.size(); ++at) {
    if (opens_group(tokens[at])) {
      at = group_end(tokens, at);
    } else if (tokens[at].is(",")) {
      parts.push_back(tokens.subspan(first, at - first));
      first = at + 1;
    }
  }
  if (first < tokens.size()) parts.push_back(tokens.subspan(first));
  return parts;
}

std::vector<std::string> read_path(TokenSpan tokens, size_t& at) {
  std::vector<std::string> path{tokens[at++].text};
  for (; token_at(tokens, at).is(".") && token_at(tokens, at + 1).is_name(); at += 2) {
    path.push_back(tokens[at + 1].text);
  }
  return path;
}

std::string text_of(const Token& first, const Token& last) {
  return {first.written.data(), std::to_address(last.written.end())};
}

size_t Rendered::origin_of(size_t offset) const {
  const auto after = std::ranges::upper_bound(origins, std::pair(offset, kNowhere));
  return after == origins.begin() ? kNowhere : std::prev(after)->second;
}

Rendered render(TokenSpan tokens) {
  Rendered out;
  const char* previous_end = nullptr;
  for (const Token& token : tokens) {
    // Tokens that touched still do, since DuckDB has longer operators than our lexer.
    const bool touches = previous_end != nullptr && token.written.data() == previous_end;
    if (!touches || token.kind == Kind::kQuotedName) out.text += ' ';
    previous_end = token.written.empty() ? nullptr : std::to_address(token.written.end());
    if (token.offset != kNowhere) out.origins.emplace_back(out.text.size(), token.offset);
    if (token.kind == Kind::kQuotedName) {
      out.text += in_quotes(token.text, '"');
    } else if (!token.written.empty()) {
      out.text += token.written;
    } else {
      out.text += token.kind == Kind::kString ? in_quotes(token.text, '\'') : token.text;
    }
  }
  return out;
}

}  // namespace nunatak::sql
