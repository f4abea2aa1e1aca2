#include "apps/cli/target.h"

#include <filesystem>

#include "kernel/base/error.h"
#include "kernel/base/text.h"
#include "kernel/catalog/home.h"
#include "kernel/io/concurrency.h"
#include "kernel/io/path.h"
#include "kernel/metadata/locations.h"
#include "rows/table/impl.h"

namespace nunatak::cli {
namespace {

// A name that lacks its namespace is refused in any case, but one table may be the obvious one.
void suggest_full_name(const Catalog& catalog, const std::string& target) {
  const Namespace parts = parse_name(target);
  if (parts.size() != 1) return;
  for (const std::string& space : catalog.list_namespaces()) {
    const std::string full = str("{}.{}", space, target);
    if (catalog.has_table(full)) {
      fail(kNotFound, "there is no table {}; did you mean {}?", excerpt(target), excerpt(full));
    }
  }
}

// Otherwise a backup would seem sound for as long as its original lasts.
void warn_if_copied(const Catalog& catalog, const Table& table) {
  const std::string folder(parent_of(parent_of(table.metadata_location())));
  if (table.properties().contains("write.metadata.path") ||
      is_same_place(folder, table.location())) {
    return;
  }
  catalog.impl().context.runtime->warn(
      str("this table says that its files are in {}; to read those in {}, add --moved",
          table.location(), folder));
}

}  // namespace

bool is_path(const Catalog& catalog, const std::string& target) {
  if (is_metadata_file(target) || target.starts_with('.')) {
    return true;
  }
  // A slash in a table's name is written inside quotes.
  if (target.find('/') < target.find_first_of("\"`")) return true;
  std::error_code ignored;
  if (!std::filesystem::is_directory(target + "/metadata", ignored)) return false;
  return parse_name(target).size() < 2 || !catalog.has_table(target);
}

Table open_target(const Catalog& catalog, const TargetRequest& request) {
  if (is_path(catalog, request.target)) {
    Table table = catalog.open_path(request.target, request.moved);
    if (!request.moved) warn_if_copied(catalog, table);
    return table;
  }
  suggest_full_name(catalog, request.target);
  Table table = catalog.table(request.target);
  Home* home = catalog.impl().backend->home();
  if (const auto displaced = home != nullptr ? home->displacement() : nullptr) {
    catalog.impl().context.runtime->warn(displaced->message);
    return table;
  }
  return request.moved ? catalog.open_path(table.metadata_location(), true) : table;
}

Scan open_scan(const Catalog& catalog, ScanRequest request) {
  if (request.metadata_table.empty() && !is_path(catalog, request.target)) {
    const Namespace name = parse_name(request.target);
    const std::string owner = name.empty() ? "" : format_name({name.begin(), name.end() - 1});
    if (name.size() > 2 && !catalog.has_table(request.target) &&
        (is_metadata_table(name.back()) || catalog.has_table(owner))) {
      request.target = owner;
      request.metadata_table = name.back();
    }
  }
  const Table table = open_target(catalog, request);
  if (!request.metadata_table.empty()) {
    return table.inspect(request.metadata_table, request.options);
  }
  // The command reads each only once. From a store, the cache also holds what is fetched ahead.
  if (is_local(table.metadata_location())) catalog.impl().context.manifests->stop_keeping();
  return table.scan(request.options);
}

bool is_table_name(const Catalog& catalog, const std::string& name) {
  const Namespace parts = parse_name(name);
  return !parts.empty() &&
         ((parts.size() > 1 && catalog.has_table(name)) || !catalog.has_namespace(name));
}

}  // namespace nunatak::cli
