#include "cli/target.h"

#include <filesystem>

#include "table/impl.h"

namespace nunatak::cli {
namespace {

bool is_path(const Catalog& catalog, const std::string& target) {
  if (target.ends_with(".metadata.json") || target.ends_with(".metadata.json.gz") ||
      target.starts_with('.')) {
    return true;
  }
  // A slash in a table's name is written inside quotes.
  if (target.find('/') < target.find_first_of("\"`")) return true;
  std::error_code ignored;
  if (!std::filesystem::is_directory(target + "/metadata", ignored)) return false;
  return parse_name(target).size() < 2 || !catalog.has_table(target);
}

}  // namespace

Table open_target(const Catalog& catalog, const TargetRequest& request) {
  if (is_path(catalog, request.target)) return catalog.open_path(request.target, request.moved);
  const Table table = catalog.table(request.target);
  return request.moved ? catalog.open_path(table.metadata_location(), true) : table;
}

Scan open_scan(const Catalog& catalog, ScanRequest request) {
  if (request.metadata_table.empty() && !is_path(catalog, request.target)) {
    const TableName name = TableName::parse(request.target);
    if (name.space.size() > 1 && is_metadata_table(name.name) &&
        !catalog.has_table(request.target)) {
      request.target = format_name(name.space);
      request.metadata_table = name.name;
    }
  }
  const Table table = open_target(catalog, request);
  return request.metadata_table.empty() ? table.scan(request.options)
                                        : table.inspect(request.metadata_table, request.options);
}

}  // namespace nunatak::cli
