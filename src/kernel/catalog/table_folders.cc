#include "kernel/catalog/table_folders.h"

#include <algorithm>
#include <ranges>

#include "kernel/base/error.h"
#include "kernel/catalog/dropped_tables.h"
#include "kernel/catalog/home.h"
#include "kernel/io/path.h"
#include "kernel/metadata/evolution.h"
#include "kernel/metadata/locations.h"
#include "kernel/metadata/metadata_json.h"
#include "kernel/metadata/ownership.h"

namespace nunatak {
namespace {

std::string real_location(const std::string& path) {
  return is_local(path) ? real_path(path).path : path;
}

struct LastVersion {
  auto operator<=>(const LastVersion&) const = default;

  int64_t updated_ms;
  std::string uuid;
  std::string file_name;
};

// Of the table or view that wrote last into this metadata folder; unset if none did.
std::optional<LastVersion> last_version_in(FileIO& io, const std::string& folder) {
  if (std::ranges::none_of(io.list(folder), is_metadata_file)) return std::nullopt;
  std::vector<ListedFile> files;
  io.walk(folder, [&](ListedFile file) {
    if (is_metadata_file(file.path) && parent_of(file.path) == folder)
      files.push_back(std::move(file));
  });
  std::ranges::sort(files, std::greater(), &ListedFile::modified_ms);
  // A store's times may be whole seconds, so the files themselves break a tie.
  std::optional<LastVersion> last;
  for (const ListedFile& file : files) {
    if (last && file.modified_ms < files[0].modified_ms) break;
    tolerating({kCorrupt, kNotFound}, [&] {
      const Json json = Json::parse(read_metadata_text(io, file.path));
      const LastVersion version{json.optional_int64("last-updated-ms").value_or(0),
                                json.optional_string("table-uuid").value_or(""),
                                std::string(file_name_of(file.path))};
      if (!last || *last < version) last = version;
    });
  }
  return last;
}

// Dropped from this catalog, and not in use in any since.
bool is_dropped(const LoadedTable& table, const LastVersion& last, const std::string& folder) {
  const auto dropped = find_dropped(table.backend->names(), table.name.space, last.uuid, folder);
  return dropped && !dropped->was_borrowed && table.backend->tables_at(folder).empty() &&
         (last.updated_ms <= dropped->dropped_ms ||
          last.file_name == file_name_of(dropped->metadata_location));
}

// Vended credentials, for one, may allow no listing.
bool is_known_to_hold_files(FileIO& io, const std::string& folder) {
  bool holds = false;
  tolerating({kDenied, kUnsupported}, [&] { holds = io.any_file_below(folder).has_value(); });
  return holds;
}

Updates creation_of(const TableDefinition& definition, Runtime& runtime, int64_t now_ms) {
  Updates updates = define_table({}, definition, runtime.random_uuid());
  updates.emplace_back(update::SetProperties{{{kCreatedAtProperty, std::to_string(now_ms)}}});
  return updates;
}

}  // namespace

std::optional<std::string> other_table_around(const LoadedTable& table, const std::string& path,
                                              bool counts_dropped) {
  const std::string own_uuid = table.state.metadata ? table.metadata().uuid : "";
  FileIO& io = *table.context.io;
  std::string folder = real_location(path);
  std::optional<Properties> access;
  for (; !NormalPath(folder).path.empty() && folder != "."; folder = parent_of(folder)) {
    std::optional<LastVersion> last;
    bool has_looked = false;
    tolerating({kDenied, kUnsupported}, [&] {
      // Past what a catalog has granted, the user's own settings may lead to another store.
      const Properties settings = io.settings_for(folder);
      if (access.value_or(settings) != settings) return;
      access = settings;
      last = last_version_in(io, folder + "/metadata");
      has_looked = true;
    });
    if (!has_looked && !is_local(folder)) break;
    if (!last) continue;
    if (!own_uuid.empty() && last->uuid == own_uuid) return std::nullopt;
    if (counts_dropped || !is_dropped(table, *last, folder + "/metadata")) return folder;
  }
  return std::nullopt;
}

void refuse_others_folder(const LoadedTable& table, const std::string& folder) {
  if (!table.context.runtime->enforces("others-folders")) return;
  const auto other = other_table_around(table, folder, /*counts_dropped=*/false);
  if (!other) return;
  fail(kDenied,
       "{} cannot keep files in {}, since {} is the folder of another table or view, whose upkeep "
       "could delete them. Choose another folder",
       table.name.to_string(), folder, *other);
}

void refuse_others_folders(const LoadedTable& table, const TableMetadata& before,
                           const TableMetadata& after) {
  for (const auto folder_of : {data_folder, metadata_folder}) {
    if (before.location.empty() || folder_of(before) != folder_of(after))
      refuse_others_folder(table, folder_of(after));
  }
}

Updates place_new_table(const LoadedTable& table, TableDefinition definition) {
  CatalogBackend& catalog = *table.backend;
  Runtime& runtime = *table.context.runtime;
  if (Home* home = catalog.home()) home->require_in_place();
  const bool is_chosen = !definition.location.empty();
  if (!is_chosen) definition.location = catalog.default_location(table.name);

  const int64_t now_ms = runtime.now_ms();
  const auto stage = [&] {
    return catalog.stage_create(table.name, creation_of(definition, runtime, now_ms));
  };
  // It comes first, since a REST catalog vends the credentials for looking at folders with it.
  Updates staged = stage();

  const TableMetadata wanted{.location = definition.location, .properties = definition.properties};
  const auto space = catalog.names().namespace_properties(table.name.space);
  const bool is_usual = !is_chosen && !(space && space->contains("location"));
  if (!wanted.location.empty() && !is_usual) {
    refuse_others_folders(table, {}, wanted);
  } else {
    for (const std::string& folder : current_folders(wanted) | std::views::drop(1))
      refuse_others_folder(table, folder);
  }
  if (!definition.location.empty()) return staged;
  // A REST catalog has chosen, perhaps without a look at what lies there.
  const std::string chosen = apply_updates({}, "", staged, now_ms).location;
  if (!is_known_to_hold_files(*table.context.io, chosen)) return staged;
  definition.location = str("{}-{}", chosen, runtime.random_uuid().substr(0, 8));
  tolerating({kInvalidArgument, kDenied, kUnsupported}, [&] { staged = stage(); });
  return staged;
}

TableState create_empty_table(const LoadedTable& table, const TableDefinition& definition) {
  Runtime& runtime = *table.context.runtime;
  const TableMetadata wanted{.location = definition.location, .properties = definition.properties};
  for (const std::string& folder : current_folders(wanted)) {
    if (!folder.empty()) refuse_others_folder(table, folder);
  }
  return table.backend->create_empty(table.name,
                                     creation_of(definition, runtime, runtime.now_ms()));
}

Updates with_folders_checked(const LoadedTable& table, const TableMetadata& current,
                             Updates updates) {
  const TableMetadata after = apply_updates(current, "", updates, 0);
  if (current_folders(after) == current_folders(current)) return updates;
  refuse_others_folders(table, current, after);
  std::ranges::move(remember_folders(current, after), std::back_inserter(updates));
  return updates;
}

std::optional<std::string> table_in_folder(CatalogBackend& catalog, const Runtime& runtime,
                                           const std::string& folder) {
  // Only a SQL catalog can be searched quickly. In any, a folder is usually named after its table.
  std::string space(file_name_of(parent_of(folder)));
  if (space.ends_with(".db")) space.resize(space.size() - 3);
  const std::string_view last = file_name_of(folder);
  try {
    std::vector<TableName> names;
    if (catalog.home() != nullptr) names = catalog.tables_at(real_location(folder) + "/metadata");
    names.push_back({{space}, std::string(last)});
    if (last.find('-') != last.npos)
      names.push_back({{space}, std::string(last.substr(0, last.rfind('-')))});
    for (const TableName& name : names) {
      std::optional<TableState> table;
      tolerating({kInvalidArgument, kNotFound, kDenied, kCorrupt},
                 [&] { table = catalog.load(name); });
      if (table && is_same_place(table->metadata->location, folder) &&
          catalog.ownership(name, *table).why_borrowed.empty())
        return table->location;
    }
  } catch (const Error& error) {
    if (error.code() == kCancelled) throw;
    runtime.warn(str("{} is read at its newest file, since the catalog could not be asked: {}",
                     folder, error.what()));
  }
  return std::nullopt;
}

}  // namespace nunatak
