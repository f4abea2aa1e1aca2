#include "apps/cli/option_names.h"

#include <algorithm>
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
      {"has_header=false", "--no-header"},
      {"memory_bytes", "--memory"},
      {"moved", "--moved"},
      {"quote=''", "--quote none"},
      {"schema", "--schema"},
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

}  // namespace

std::string with_flags(std::string_view message) {
  std::string out;
  for (size_t open = 0; (open = message.find('`')) != message.npos;) {
    const size_t close = message.find('`', open + 1);
    const std::string flag =
        close == message.npos ? "" : flag_for(message.substr(open + 1, close - open - 1));
    out.append(message.substr(0, flag.empty() ? open + 1 : open)).append(flag);
    message.remove_prefix((flag.empty() ? open : close) + 1);
  }
  return out.append(message);
}

}  // namespace nunatak::cli
