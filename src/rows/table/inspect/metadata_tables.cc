#include "kernel/base/text.h"
#include "rows/table/impl.h"
#include "rows/table/inspect/metadata_rows.h"

namespace nunatak {
namespace {

struct NamedTable {
  std::string_view name;
  MetadataTable (*make)(const Inspection&);
};

constexpr NamedTable kTables[] = {
    {"history", history_table},
    {"snapshots", snapshots_table},
    {"refs", refs_table},
    {"metadata_log_entries", metadata_log_table},
    {"manifests", manifests_table},
    {"all_manifests", manifests_table},
    {"entries", entries_table},
    {"all_entries", entries_table},
    {"files", files_table},
    {"all_files", files_table},
    {"data_files", data_files_table},
    {"all_data_files", data_files_table},
    {"delete_files", delete_files_table},
    {"all_delete_files", delete_files_table},
    {"partitions", partitions_table},
    {"position_deletes", position_deletes_table},
};

const NamedTable* find_table(std::string_view name) {
  for (const NamedTable& table : kTables) {
    if (equals_ignoring_case(table.name, name)) return &table;
  }
  return nullptr;
}

}  // namespace

bool is_metadata_table(std::string_view name) { return find_table(name) != nullptr; }

MetadataTable metadata_table(std::string_view name, const Context& context, const TableState& state,
                             const Snapshot* snapshot) {
  if (const NamedTable* table = find_table(name)) {
    return table->make({context, state, snapshot, table->name.starts_with("all_")});
  }
  std::vector<std::string> names;
  for (const NamedTable& table : kTables) names.emplace_back(table.name);
  fail(kNotFound, "there is no metadata table {}{}", excerpt(name), suggestion(name, names));
}

}  // namespace nunatak
