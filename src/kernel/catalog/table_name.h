#pragma once

#include <compare>
#include <string>
#include <string_view>
#include <vector>

namespace nunatak {

using Namespace = std::vector<std::string>;

// Splits at dots. A part that begins with " or ` runs to its closing quote. Empty gives no parts.
Namespace parse_name(std::string_view text);
std::string format_name(const Namespace& parts);

struct TableName {
  static TableName parse(std::string_view text);
  std::string to_string() const;
  const char* noun() const { return is_view ? "view" : "table"; }
  auto operator<=>(const TableName&) const = default;

  Namespace space;
  std::string name;
  bool is_view = false;  // A table and a view cannot have the same name.
};

}  // namespace nunatak
