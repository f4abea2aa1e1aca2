#include "apps/cli/flag_values.h"

#include <algorithm>

#include "kernel/base/error.h"
#include "kernel/base/text.h"
#include "kernel/metadata/metadata_json.h"
#include "kernel/types/value_text.h"

namespace nunatak::cli {
namespace {

// Removes a quoted name from the front of `text`. A doubled quote stands for itself.
std::string take_quoted(std::string_view& text) {
  const char quote = text[0];
  std::string name;
  for (bool first = true; text.starts_with(quote); first = false) {
    const size_t end = text.find(quote, 1);
    if (end == text.npos) fail(kInvalidArgument, "the quote in {} is not closed", excerpt(text));
    if (!first) name += quote;
    name += text.substr(1, end - 1);
    text.remove_prefix(end + 1);
  }
  return name;
}

std::string take_name(std::string_view& text) {
  std::string name;
  for (text = trim(text); !text.empty() && text[0] != ',';) {
    if (text[0] == '"' || text[0] == '`') {
      name += take_quoted(text);
      text = trim(text);
      continue;
    }
    const size_t end = std::min(text.find_first_of(".,"), text.size());
    const bool has_dot = end < text.size() && text[end] == '.';
    name += has_dot ? text.substr(0, end + 1) : trim(text.substr(0, end));
    text.remove_prefix(end + has_dot);
  }
  if (name.empty()) fail(kInvalidArgument, "a column's name is missing");
  return name;
}

}  // namespace

std::vector<std::string> parse_names(std::string_view text) {
  std::vector<std::string> names{take_name(text)};
  while (!text.empty()) {
    text.remove_prefix(1);
    names.push_back(take_name(text));
  }
  return names;
}

int64_t parse_time_ms(std::string_view text) {
  if (const auto milliseconds = parse_number<int64_t>(text)) return *milliseconds;
  const auto moment = parse_timestamp(trim(text));
  if (!moment) {
    fail(kInvalidArgument, "{} is not a time; write it as 2024-03-31 14:30:00", excerpt(text));
  }
  return moment->seconds * 1000 + moment->nanoseconds / 1'000'000;
}

int64_t parse_interval_ms(std::string_view text) {
  for (const auto& [unit, ms] : {std::pair('s', 1e3), {'m', 60e3}, {'h', 3600e3}, {'d', 86400e3}}) {
    const auto amount =
        text.ends_with(unit) ? parse_number<double>(text.substr(0, text.size() - 1)) : std::nullopt;
    if (amount && *amount * ms >= 1 && *amount * ms < 1e12)
      return static_cast<int64_t>(*amount * ms);
  }
  fail(kInvalidArgument, "{} is not an interval such as 30s, 10m, 6h or 1d", excerpt(text));
}

int64_t parse_memory(std::string_view text) {
  constexpr int64_t kLeast = 16 << 20;
  const std::string lower = to_lower(text);
  const size_t unit_at = std::ranges::find_if(lower, is_letter) - lower.begin();
  const std::string unit = lower.substr(unit_at);
  const auto amount = parse_number<double>(trim(std::string_view(lower).substr(0, unit_at)));
  double scale = 1;
  for (const std::string prefix : {"", "k", "m", "g", "t"}) {
    if (amount && (unit == prefix || unit == prefix + "b" || unit == prefix + "ib")) {
      if (*amount * scale >= kLeast && *amount * scale < 1e18) return *amount * scale;
    }
    scale *= 1024;
  }
  fail(kInvalidArgument, "{} is not a size of 16MB or more, such as 512MB or 2GB", excerpt(text));
}

int64_t parse_integer(std::string_view text, int64_t least, int64_t most) {
  const auto number = parse_number<int64_t>(text);
  if (!number) fail(kInvalidArgument, "{} is not a 64-bit whole number", excerpt(text));
  if (*number < least) fail(kInvalidArgument, "it must be {} or more", least);
  if (*number > most) fail(kInvalidArgument, "it must be {} or less", most);
  return *number;
}

int64_t parse_id(std::string_view text) {
  const auto id = parse_snapshot_id(text);
  return id ? *id : parse_integer(text);
}

char parse_delimiter(std::string_view text) {
  if (text == "tab" || text == "\\t") return '\t';
  if (text.size() != 1) fail(kInvalidArgument, "{} is not one ASCII character", excerpt(text));
  return text[0];
}

void add_property(Properties& properties, std::string_view text) {
  const size_t equals = text.find('=');
  // The text may be a secret, so the message leaves it out.
  if (equals == 0 || equals == text.npos) fail(kInvalidArgument, "write it as KEY=VALUE");
  properties.insert_or_assign(std::string(text.substr(0, equals)), text.substr(equals + 1));
}

size_t parse_choice(std::string_view text, const std::vector<std::string>& choices) {
  const auto found = std::ranges::find(choices, to_lower(text));
  if (found == choices.end()) {
    fail(kInvalidArgument, "{} is not one of {}{}", excerpt(text), join(choices, ", "),
         suggestion(text, choices));
  }
  return found - choices.begin();
}

}  // namespace nunatak::cli
