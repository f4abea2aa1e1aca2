#include "kernel/catalog/ownership_records.h"

#include <algorithm>

#include "kernel/base/error.h"
#include "kernel/base/limits.h"
#include "kernel/base/text.h"
#include "kernel/io/path.h"
#include "kernel/metadata/ownership.h"

namespace nunatak {
namespace {

constexpr std::string_view kClaim = "claim-";
constexpr std::string_view kAdded = "added-";

std::string prefix_of(const TableMetadata& table, std::string_view kind) {
  return str("{}/_ownership/{}.{}", without_trailing_slash(table.location), form_encode(table.uuid),
             kind);
}

// A change of location leaves the records where they were.
std::vector<std::string> records_of(FileIO& io, const TableMetadata& table, std::string_view kind) {
  std::vector<std::string> locations = former_folders(table);
  locations.push_back(table.location);
  std::vector<std::string> paths;
  for (std::string& location : locations) {
    const std::string prefix =
        prefix_of({.uuid = table.uuid, .location = std::move(location)}, kind);
    const std::string folder(parent_of(prefix));
    for (const std::string& name : io.list(folder)) {
      if (name.starts_with(file_name_of(prefix))) paths.push_back(str("{}/{}", folder, name));
    }
  }
  return paths;
}

}  // namespace

std::vector<std::string> claim_files(FileIO& io, const TableMetadata& table) {
  return records_of(io, table, kClaim);
}

int64_t newest_claim(FileIO& io, const TableMetadata& table) {
  int64_t newest = 0;
  for (const std::string& path : claim_files(io, table))
    newest = std::max(newest, parse_number<int64_t>(path.substr(path.rfind('-') + 1)).value_or(0));
  return newest;
}

int64_t make_claim(FileIO& io, const TableMetadata& table) {
  const int64_t number = std::max(newest_claim(io, table), claim_of(table)) + 1;
  const std::string path = prefix_of(table, kClaim) + std::to_string(number);
  if (!tolerating({kAlreadyExists}, [&] { io.write_file(path, ""); }))
    fail(kConflict, "another catalog is adopting the table at the same moment");
  return number;
}

void record_added_files(FileIO& io, Runtime& runtime, const TableMetadata& table,
                        const std::vector<std::string>& paths) {
  std::string names;
  for (const std::string& path : paths) {
    if (is_engine_file_name(file_name_of(path))) names += str("{}\n", file_name_of(path));
  }
  if (!names.empty()) io.write_file(prefix_of(table, kAdded) + runtime.random_uuid(), names);
}

std::unordered_set<std::string> added_file_names(FileIO& io, const TableMetadata& table) {
  std::unordered_set<std::string> names;
  for (const std::string& path : records_of(io, table, kAdded)) {
    for (std::string& name : split(io.read_file(path, kMaxMetadataBytes), '\n'))
      names.insert(std::move(name));
  }
  return names;
}

}  // namespace nunatak
