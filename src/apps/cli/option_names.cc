#include "apps/cli/option_names.h"

#include <algorithm>
#include <cctype>
#include <map>

#include "rows/load/option_table.h"

namespace nunatak::cli {
namespace {

// Empty unless it names an option.
std::string flag_for(std::string_view mention) {
  static const std::map<std::string_view, std::string_view> kOthers{
      {"allow_short_retention", "--allow-short-retention"},
      {"decimal_mark=','", "--decimal-comma"},
      {"decimal_mark='.'", "--decimal-point"},
      {"dialect", "--dialect"},
      {"has_header=false", "--no-header"},
      {"memory_bytes", "--memory"},
      {"moved", "--moved"},
      {"quote=''", "--quote none"},
      {"schema", "--schema"},
      {"scratch", "--scratch"},
      {"variables", "--var"},
      {"watch", "--watch"}};
  if (const auto other = kOthers.find(mention); other != kOthers.end())
    return std::string(other->second);
  const std::string_view name = mention.substr(0, mention.find('='));
  const auto table = load_option_table();
  const auto option = std::ranges::find(table, name, &LoadOption::name);
  if (option == table.end()) return "";
  std::string flag(option->flag.substr(0, option->flag.find(' ')));
  return name == mention ? flag : flag.append(" ").append(mention.substr(name.size() + 1));
}

// Users' text stands in quotes. An apostrophe inside a word neither opens nor closes them.
size_t quoted_length(std::string_view message, size_t open) {
  const auto is_in_word = [&](size_t at) {
    return at < message.size() && std::isalnum(static_cast<unsigned char>(message[at])) != 0;
  };
  if ((message[open] != '\'' && message[open] != '"') || is_in_word(open - 1)) return 0;
  size_t close = open;
  do {
    close = message.find(message[open], close + 1);
  } while (close != message.npos && is_in_word(close + 1));
  return close == message.npos ? 0 : close + 1 - open;
}

}  // namespace

std::string with_flags(std::string_view message) {
  std::string out;
  for (size_t at = 0; at < message.size();) {
    const size_t close = message[at] == '`' ? message.find('`', at + 1) : message.npos;
    const std::string flag =
        close == message.npos ? "" : flag_for(message.substr(at + 1, close - at - 1));
    const size_t length =
        flag.empty() ? std::max<size_t>(1, quoted_length(message, at)) : close + 1 - at;
    out.append(flag.empty() ? message.substr(at, length) : flag);
    at += length;
  }
  return out;
}

}  // namespace nunatak::cli
