#include "sql/spark/functions/families.h"

namespace nunatak::spark {
namespace {

struct Table {
  Table() {
    for (const auto family :
         {aggregate_functions, arithmetic_functions, array_functions, condition_functions,
          date_functions, encoding_functions, format_functions, hash_functions, json_functions,
          lambda_functions, map_functions, math_functions, number_picture_functions,
          pattern_functions, session_functions, statistic_functions, string_functions}) {
      std::ranges::move(family(), std::back_inserter(all));
    }
    for (const Function& function : all) {
      for (const std::string& name : split(function.names, ','))
        by_name[std::string(trim(name))].push_back(&function);
    }
  }

  Functions all;
  std::map<std::string, std::vector<const Function*>, std::less<>> by_name;
};

const Table& table() {
  static const Table kTable;
  return kTable;
}

}  // namespace

std::span<const Function* const> functions_named(std::string_view name) {
  // Iceberg's own may follow a catalog's name.
  if (const size_t system = name.find(".system."); system != name.npos)
    name.remove_prefix(system + 1);
  const auto found = table().by_name.find(name);
  return found == table().by_name.end() ? std::span<const Function* const>() : found->second;
}

Names function_names() {
  Names names;
  for (const auto& [name, functions] : table().by_name) {
    if (is_letter(name[0]) && name.find_first_of(" :") == name.npos && name != "row")
      names.push_back(name);
  }
  return names;
}

size_t utf16_size(std::string_view text) {
  return count_code_points(text) +
         std::ranges::count_if(text, [](char c) { return (c & 0xF8) == 0xF0; });
}

Value checked_map(List entries) {
  std::set<std::string> keys;
  for (size_t i = 0; i < entries.size(); i += 2) {
    if (entries[i].is_null()) fail(kInvalidArgument, "a map's key cannot be NULL");
    if (!keys.insert(order_key(entries[i])).second)
      fail(kInvalidArgument, "a map cannot have one key twice");
  }
  return Value(std::move(entries));
}

size_t checked_size(Int128 size) {
  constexpr int64_t kMaxSize = 100'000'000;
  if (size > kMaxSize)
    fail(kInvalidArgument, "the result is past the limit of {} items or bytes", kMaxSize);
  return size < 0 ? 0 : static_cast<size_t>(size);
}

Int128 fitted(const std::optional<Int128>& number, const DataType& type) {
  if (!number) fail(kInvalidArgument, "the result overflows {}", type.to_sql());
  return *number;
}

}  // namespace nunatak::spark
