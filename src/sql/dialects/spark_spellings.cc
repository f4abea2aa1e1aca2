#include "kernel/base/error.h"
#include "kernel/base/text.h"
#include "kernel/types/fit.h"
#include "kernel/types/type_text.h"
#include "sql/duckdb/sql_engine.h"
#include "sql/syntax/tokens.h"

namespace nunatak::sql {
namespace {

using Kind = Token::Kind;

constexpr size_t kMaxDigits = 38;

Tokens rewrite(TokenSpan in, bool is_cast);

// Whether name(...) gives a CTE or an alias its columns, and so is no call.
bool names_columns(TokenSpan in, size_t at) {
  const Token& previous = token_at(in, at - 1);
  const size_t after = group_end(in, at + 1) + 1;
  if (previous.is("as")) return true;
  if (previous.is(")")) {  // Only DISTINCT ON (...) has an expression right after it.
    size_t open = at - 1;
    for (int depth = 1; depth > 0 && open-- > 0;)
      depth += closes_group(in[open]) - opens_group(in[open]);
    return !token_at(in, open - 2).is("distinct") || !token_at(in, open - 1).is("on");
  }
  return is_any(previous, {"with", "recursive"}) ||
         (previous.is(",") && token_at(in, after).is("as") &&
          is_any(token_at(in, after + 1), {"(", "materialized", "not"}));
}

// Errors in what we make point at the word that it came from.
Tokens placed_at(const Token& origin, Tokens tokens) {
  tokens[0].offset = origin.offset;
  return tokens;
}

const char* plain_type_for(const Token& token) {
  if (token.is("timestamp_ntz")) return "TIMESTAMP";
  if (token.is("timestamp_ltz")) return "TIMESTAMPTZ";
  return token.is("byte") ? "TINYINT" : nullptr;
}

Tokens type_spelled(std::string_view text) {
  Lexer lexer(trim(text), "type");
  const Type type = parse_type(lexer);
  lexer.expect_end();
  return sql(SqlEngine::spelling_of(type));
}

// Gives the index after what it has taken.
size_t take_type(TokenSpan in, size_t at, Tokens& out) {
  const Token& first = token_at(in, at);
  if (const char* plain = plain_type_for(first)) {
    out += placed_at(first, sql(plain));
    return at + 1;
  }
  size_t end = at + 1;
  if (is_any(first, {"variant", "geometry", "geography"})) {
    if (token_at(in, end).is("(")) end = group_end(in, end) + 1;
    out += placed_at(first, type_spelled(render(in.subspan(at, end - at)).text));
    return end;
  }
  if (!is_any(first, {"struct", "array", "list", "map"})) return at;
  if (token_at(in, end).is("(")) {  // DuckDB's own spelling, which is no constructor.
    end = group_end(in, end) + 1;
    out += in.subspan(at, end - at);
    return end;
  }
  if (!token_at(in, end).is("<")) return at;
  for (int depth = 0; end < in.size() && (depth > 0 || end == at + 1); ++end) {
    depth += in[end].is("<") - in[end].is(">");
  }
  out += placed_at(first, type_spelled(render(in.subspan(at, end - at)).text));
  return end;
}

Tokens struct_of(const std::vector<std::pair<std::string, TokenSpan>>& fields) {
  std::vector<Tokens> parts;
  parts.reserve(fields.size());
  for (const auto& [name, value] : fields)
    parts.push_back(name_token(name) + ":=" + in_parentheses(value));
  return sql("struct_pack") + in_parentheses(joined(parts));
}

Tokens named_struct(const std::vector<TokenSpan>& arguments) {
  std::vector<std::pair<std::string, TokenSpan>> fields;
  for (size_t i = 0; i < arguments.size(); i += 2) {
    const TokenSpan name = arguments[i];
    if (i + 1 == arguments.size() || name.size() != 1 || name[0].kind != Kind::kString) {
      fail(kInvalidArgument, "named_struct takes a name in single quotes before each value");
    }
    fields.emplace_back(name[0].text, arguments[i + 1]);
  }
  return struct_of(fields);
}

// Columns keep their names. With none, and no AS, the fields are unnamed and stored by position.
Tokens plain_struct(TokenSpan inner) {
  std::vector<std::pair<std::string, TokenSpan>> fields;
  bool has_names = false;
  for (const TokenSpan value : split_at_commas(inner)) {
    size_t path_end = 0;
    if (token_at(value, 0).is_name() && !is_any(value[0], {"null", "true", "false"}))
      read_path(value, path_end);
    const bool has_alias = value.size() > 2 && value[value.size() - 2].is("as");
    const bool is_named = has_alias || (path_end > 0 && path_end == value.size());
    has_names |= is_named;
    fields.emplace_back(is_named ? value.back().text : str("col{}", fields.size() + 1),
                        value.first(value.size() - (has_alias ? 2 : 0)));
  }
  return has_names ? struct_of(fields) : sql("row") + in_parentheses(inner);
}

// DuckDB would read 1L as 1 AS L.
const char* type_of_suffix(const Token& word) {
  for (const auto& [suffix, type] : {std::pair("l", "BIGINT"),
                                     {"s", "SMALLINT"},
                                     {"y", "TINYINT"},
                                     {"d", "DOUBLE"},
                                     {"f", "FLOAT"},
                                     {"bd", ""}}) {
    if (word.is(suffix)) return type;
  }
  return nullptr;
}

// DuckDB would read a number that is too long for a decimal as a double.
Tokens exact_number(const Token& number) {
  std::string digits = number.text;
  std::erase(digits, '_');
  std::string_view text = digits;
  const bool has_point = text.find('.') != text.npos;
  const auto is_long = [&] { return text.size() > kMaxDigits + (has_point ? 1 : 0); };
  if (!is_long() || text.find_first_of("eE") != text.npos) return {number};
  while (is_long() && text.starts_with('0')) text.remove_prefix(1);
  while (is_long() && has_point && text.ends_with('0')) text.remove_suffix(1);
  if (is_long()) {
    fail(kInvalidArgument, "the number {} has more than {} digits; for a DOUBLE, end it with e0",
         excerpt(number.text), kMaxDigits);
  }
  return placed_at(number, sql(text));
}

// DuckDB would drop the zone of such a TIMESTAMP. To Spark and Trino it makes an instant.
bool names_a_zone(std::string_view timestamp) {
  const size_t time = timestamp.find(':');
  return time != timestamp.npos &&
         trim(timestamp.substr(time)).find_first_not_of("0123456789:.") != timestamp.npos;
}

Tokens map_of(TokenSpan inner) {
  const std::vector<TokenSpan> arguments = split_at_commas(inner);
  const auto is_list = [](TokenSpan value) {
    return token_at(value, 0).is("[") && group_end(value, 0) + 1 == value.size();
  };
  // DuckDB's map([keys], [values]) stays.
  if (arguments.empty() || (arguments.size() == 2 && std::ranges::all_of(arguments, is_list))) {
    return sql("map") + in_parentheses(inner);
  }
  if (arguments.size() % 2 != 0) fail(kInvalidArgument, "map takes a value after each key");
  std::vector<Tokens> sides[2];
  for (size_t i = 0; i < arguments.size(); ++i) sides[i % 2].push_back(Tokens() + arguments[i]);
  return sql("map([") + joined(sides[0]) + "], [" + joined(sides[1]) + "])";
}

// The third argument names the type of the result.
Tokens variant_get(const Token& name, TokenSpan inner) {
  const std::vector<TokenSpan> arguments = split_at_commas(inner);
  if (arguments.size() != 3) return sql("variant_get") + in_parentheses(inner);
  if (arguments[2].size() != 1 || arguments[2][0].kind != Kind::kString) {
    fail(kInvalidArgument, "variant_get takes the name of a type in single quotes");
  }
  return sql(name.is("variant_get") ? "CAST" : "TRY_CAST") + "(variant_get(" + arguments[0] + "," +
         arguments[1] + ") AS" + type_spelled(arguments[2][0].text) + ")";
}

Tokens rewrite_call(const Token& name, TokenSpan written) {
  const Tokens inner = rewrite(written, is_any(name, {"cast", "try_cast"}));
  if (is_any(name, {"variant_get", "try_variant_get"})) {
    return placed_at(name, variant_get(name, inner));
  }
  if (name.is("named_struct")) return placed_at(name, named_struct(split_at_commas(inner)));
  if (name.is("nvl")) return placed_at(name, sql("ifnull") + in_parentheses(inner));
  if (name.is("struct")) return placed_at(name, plain_struct(inner));
  if (name.is("map")) return placed_at(name, map_of(inner));
  const bool is_list = name.is("array") && !starts_query(token_at(inner, 0));
  return (is_list ? placed_at(name, sql("list_value")) : Tokens{name}) + in_parentheses(inner);
}

Tokens rewrite(TokenSpan in, bool is_cast) {
  Tokens out;
  out.reserve(in.size());
  int depth = 0;
  for (size_t at = 0; at < in.size();) {
    const Token& token = in[at];
    const Token& next = token_at(in, at + 1);
    const bool is_word = token.kind == Kind::kWord && !token_at(in, at - 1).is(".");
    const bool is_prefix = is_word && next.kind == Kind::kString;
    if (token.is("::") || (is_cast && depth == 0 && token.is("as"))) {
      out.push_back(token);
      at = take_type(in, at + 1, out);
    } else if (is_word && next.is("(") &&
               is_any(token, {"cast", "try_cast", "named_struct", "struct", "map", "array", "nvl",
                              "variant_get", "try_variant_get"}) &&
               !names_columns(in, at)) {
      const size_t end = group_end(in, at + 1);
      out += rewrite_call(token, in.subspan(at + 2, end - at - 2));
      at = end + 1;
    } else if (is_prefix && token.is("x") && touches(token, next)) {
      out += placed_at(token, sql("from_hex") + in_parentheses(string_token(next.text)));
      at += 2;
    } else if (is_prefix && token.is("timestamp") && names_a_zone(next.text)) {
      out += placed_at(token, sql("TIMESTAMPTZ"));
      ++at;
    } else if (is_prefix && token.is("timestamp") &&
               loss_in(next.text, TypeId::kTimestamp) == Loss::kNanoseconds) {
      out += placed_at(token, sql("TIMESTAMP_NS"));
      ++at;
    } else if (const char* type = token.kind == Kind::kNumber && touches(token, next)
                                      ? type_of_suffix(next)
                                      : nullptr) {
      out += *type == '\0' ? exact_number(token) : sql("CAST(") + Tokens{token} + "AS" + type + ")";
      at += 2;
    } else if (token.kind == Kind::kNumber && token.text.size() > kMaxDigits) {
      out += exact_number(token);
      ++at;
    } else if (is_word && is_any(token, {"current_timestamp", "current_date"}) && next.is("(") &&
               token_at(in, at + 2).is(")")) {
      out.push_back(token);
      at += 3;
    } else if (is_prefix && plain_type_for(token) != nullptr) {
      at = take_type(in, at, out);
    } else if (token.is("<=") && next.is(">") && touches(token, next)) {
      out += placed_at(token, sql("IS NOT DISTINCT FROM"));
      at += 2;
    } else {
      depth += opens_group(token) - closes_group(token);
      out.push_back(token);
      ++at;
    }
  }
  return out;
}

}  // namespace

Tokens without_spark_spellings(TokenSpan tokens) { return rewrite(tokens, false); }

}  // namespace nunatak::sql
