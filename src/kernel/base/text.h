#pragma once

#include <charconv>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace nunatak {

std::string to_lower(std::string_view text);  // ASCII only, as is equals_ignoring_case.
bool equals_ignoring_case(std::string_view a, std::string_view b);
std::string_view trim(std::string_view text);
std::vector<std::string> split(std::string_view text, char separator);
std::string join(const std::vector<std::string>& parts, std::string_view separator);
inline bool is_digit(char c) { return c >= '0' && c <= '9'; }
inline bool is_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }

// The whole of `text` as a number, with an optional sign.
template <typename Number>
std::optional<Number> parse_number(std::string_view text) {
  if (text.size() > 1 && text[0] == '+' && text[1] != '-') text.remove_prefix(1);
  Number value;
  const char* end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, value);
  if (error != std::errc() || stop != end) return std::nullopt;
  return value;
}

bool is_utf8(std::string_view text);
inline bool is_utf8_continuation(char c) { return (c & 0xC0) == 0x80; }
size_t count_code_points(std::string_view text);
std::string_view first_code_points(std::string_view text, size_t count);
// Removes the first code point from `text`, which must not be empty.
char32_t take_code_point(std::string_view& text);
void append_code_point(std::string& out, char32_t code_point);

// Such as "1 row" or "1,024 rows".
std::string counted(int64_t number, std::string_view noun);

std::string to_hex(std::string_view bytes);  // Upper case.
std::optional<std::string> from_hex(std::string_view text);
std::string to_base64(std::string_view bytes);
// Takes either alphabet, with or without padding.
std::optional<std::string> from_base64(std::string_view text);
// Leaves only letters, digits and ".-_*" as they are, and writes a space as "+".
std::string form_encode(std::string_view text);

// Control characters and broken UTF-8 become escapes, so that data cannot drive a terminal.
std::string printable(std::string_view text);
// Printable, in quotes and cut short: a user's value inside a message.
std::string excerpt(std::string_view text);
// "; did you mean 'x'?" if a candidate is close to `name`, else nothing.
std::string suggestion(std::string_view name, const std::vector<std::string>& candidates);

}  // namespace nunatak
