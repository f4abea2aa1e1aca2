#include "kernel/base/text.h"

#include <algorithm>
#include <numeric>

namespace nunatak {
namespace {

char lower(char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c + 32) : c; }

size_t sequence_length(char lead) {
  const auto byte = static_cast<uint8_t>(lead);
  return byte < 0xC0 ? 1 : byte < 0xE0 ? 2 : byte < 0xF0 ? 3 : 4;
}

size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    size_t diagonal = row[0]++;
    for (size_t j = 1; j <= b.size(); ++j) {
      const size_t replaced = diagonal + (lower(letter) != lower(b[j - 1]));
      diagonal = row[j];
      row[j] = std::min({replaced, row[j] + 1, row[j - 1] + 1});
    }
  }
  return row.back();
}

}  // namespace

std::string to_lower(std::string_view text) {
  std::string result(text);
  for (char& c : result) c = lower(c);
  return result;
}

bool equals_ignoring_case(std::string_view a, std::string_view b) {
  return std::ranges::equal(a, b, [](char x, char y) { return lower(x) == lower(y); });
}

std::string_view trim(std::string_view text) {
  const auto is_space = [](char c) { return c == ' ' || (c >= '\t' && c <= '\r'); };
  while (!text.empty() && is_space(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_space(text.back())) text.remove_suffix(1);
  return text;
}

std::vector<std::string> split(std::string_view text, char separator) {
  std::vector<std::string> parts;
  for (size_t end; (end = text.find(separator)) != text.npos; text.remove_prefix(end + 1)) {
    parts.emplace_back(text.substr(0, end));
  }
  parts.emplace_back(text);
  return parts;
}

std::string join(const std::vector<std::string>& parts, std::string_view separator) {
  std::string result;
  for (size_t i = 0; i < parts.size(); ++i) {
    if (i > 0) result += separator;
    result += parts[i];
  }
  return result;
}

size_t count_code_points(std::string_view text) {
  return text.size() - std::ranges::count_if(text, is_utf8_continuation);
}

std::string_view first_code_points(std::string_view text, size_t count) {
  for (size_t i = 0; i < text.size(); ++i) {
    if (!is_utf8_continuation(text[i]) && count-- == 0) return text.substr(0, i);
  }
  return text;
}

char32_t take_code_point(std::string_view& text) {
  const size_t length = std::min(sequence_length(text[0]), text.size());
  char32_t code_point = static_cast<uint8_t>(text[0]) & (length == 1 ? 0xFF : 0x7F >> length);
  for (size_t i = 1; i < length; ++i) code_point = code_point << 6 | (text[i] & 0x3F);
  text.remove_prefix(length);
  return code_point;
}

void append_code_point(std::string& out, char32_t code_point) {
  const int tail = (code_point >= 0x80) + (code_point >= 0x800) + (code_point >= 0x10000);
  constexpr uint8_t kLeads[] = {0, 0xC0, 0xE0, 0xF0};
  out += static_cast<char>(kLeads[tail] | code_point >> (6 * tail));
  for (int i = tail - 1; i >= 0; --i) out += static_cast<char>(0x80 | (code_point >> 6 * i & 0x3F));
}

std::string counted(int64_t number, std::string_view noun) {
  std::string text = std::to_string(number);
  for (int64_t at = std::ssize(text) - 3; at > (number < 0); at -= 3) text.insert(at, ",");
  return text + " " + std::string(noun) + (number == 1 ? "" : "s");
}

std::string to_hex(std::string_view bytes) {
  std::string result;
  for (const uint8_t byte : bytes) {
    result += "0123456789ABCDEF"[byte >> 4];
    result += "0123456789ABCDEF"[byte & 15];
  }
  return result;
}

std::optional<std::string> from_hex(std::string_view text) {
  if (text.size() % 2 != 0) return std::nullopt;
  std::string bytes;
  for (const char* at = text.data(); at != text.data() + text.size(); at += 2) {
    uint8_t byte = 0;
    if (std::from_chars(at, at + 2, byte, 16).ptr != at + 2) return std::nullopt;
    bytes += static_cast<char>(byte);
  }
  return bytes;
}

std::string to_base64(std::string_view bytes) {
  constexpr std::string_view kDigits =
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::string result;
  for (size_t i = 0; i < bytes.size(); i += 3) {
    const size_t count = std::min<size_t>(3, bytes.size() - i);
    uint32_t group = 0;
    for (size_t j = 0; j < count; ++j) group |= static_cast<uint8_t>(bytes[i + j]) << (16 - 8 * j);
    for (size_t j = 0; j < 4; ++j) result += j <= count ? kDigits[group >> (18 - 6 * j) & 63] : '=';
  }
  return result;
}

std::optional<std::string> from_base64(std::string_view text) {
  for (int i = 0; i < 2 && text.ends_with('='); ++i) text.remove_suffix(1);
  if (text.size() % 4 == 1) return std::nullopt;
  std::string bytes;
  uint32_t bits = 0;
  int count = 0;
  for (const char c : text) {
    const int digit = is_letter(c)           ? (c >= 'a' ? c - 'a' + 26 : c - 'A')
                      : is_digit(c)          ? c - '0' + 52
                      : c == '+' || c == '-' ? 62
                      : c == '/' || c == '_' ? 63
                                             : -1;
    if (digit < 0) return std::nullopt;
    bits = bits << 6 | digit;
    count += 6;
    if (count < 8) continue;
    count -= 8;
    bytes += static_cast<char>(bits >> count);
  }
  return bytes;
}

std::string form_encode(std::string_view text) {
  std::string result;
  for (const char& c : text) {
    if (is_letter(c) || is_digit(c) || c == '.' || c == '-' || c == '_' || c == '*') {
      result += c;
    } else {
      result += c == ' ' ? "+" : "%" + to_hex({&c, 1});
    }
  }
  return result;
}

std::string printable(std::string_view text) {
  std::string result;
  while (!text.empty()) {
    std::string_view letter = text.substr(0, sequence_length(text[0]));
    std::string_view rest = letter;
    const char32_t code_point = is_utf8(letter) ? take_code_point(rest) : 0;
    if (code_point >= 0x20 && (code_point < 0x7F || code_point >= 0xA0)) {
      result += letter;
    } else {
      letter = letter.substr(0, 1);
      result += letter == "\n" ? "\\n" : letter == "\t" ? "\\t" : "\\x" + to_hex(letter);
    }
    text.remove_prefix(letter.size());
  }
  return result;
}

std::string excerpt(std::string_view text) {
  const std::string_view start = first_code_points(text.substr(0, 400), 60);
  return "'" + printable(start) + (start.size() < text.size() ? "…'" : "'");
}

std::string suggestion(std::string_view name, const std::vector<std::string>& candidates) {
  const std::string* nearest = nullptr;
  size_t least = std::max<size_t>(2, name.size() / 3) + 1;
  for (const std::string& candidate : candidates) {
    const size_t distance = edit_distance(name.substr(0, 200), candidate.substr(0, 200));
    if (distance < least && distance < std::max(name.size(), candidate.size())) {
      least = distance;
      nearest = &candidate;
    }
  }
  return nearest != nullptr ? "; did you mean " + excerpt(*nearest) + "?" : "";
}

}  // namespace nunatak
