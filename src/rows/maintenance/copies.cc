// The two uses of a Relocation.

#include "kernel/base/error.h"
#include "kernel/base/lexer.h"
#include "kernel/base/text.h"
#include "kernel/catalog/home.h"
#include "kernel/catalog/table_folders.h"
#include "kernel/io/path.h"
#include "kernel/metadata/evolution.h"
#include "kernel/metadata/locations.h"
#include "kernel/metadata/metadata_json.h"
#include "kernel/metadata/ownership.h"
#include "kernel/retention/adoption.h"
#include "kernel/retention/reachable.h"
#include "kernel/types/name_mapping.h"
#include "nunatak/maintenance.h"
#include "rows/maintenance/relocation.h"
#include "rows/table/impl.h"

namespace nunatak {
namespace {

TableState version_named(const LoadedTable& table, const std::string& name) {
  std::vector<std::string> paths{table.state.location};
  for (const MetadataLogEntry& entry : table.metadata().metadata_log) paths.push_back(entry.file);
  for (const std::string& path : paths) {
    if (file_name_of(path) == file_name_of(name))
      return {read_metadata(*table.context.io, path), path};
  }
  fail(kNotFound, "{} is not in the metadata log of {}", excerpt(name), table.title());
}

std::string csv_cell(const std::string& text) {
  return text.find_first_of(",\"\r\n") == text.npos ? text : in_quotes(text, '"');
}

// Upkeep of the new table would take whatever else lies there for orphans.
void require_empty(FileIO& io, const std::string& folder) {
  if (const auto file = io.any_file_below(folder))
    fail(kAlreadyExists, "{} is not empty: it holds {}", folder, *file);
}

// A REST catalog says where a table goes, and grants access there, only by staging one.
std::string home_for(const Catalog& catalog, const TableName& name, const std::string& given) {
  CatalogBackend& backend = *catalog.impl().backend;
  const TableDefinition stand_in{
      .schema = Schema::parse("id int"),
      .location = given.empty() ? backend.default_location(name) : absolute_location(given)};
  const Updates updates = define_table({}, stand_in, catalog.impl().context.runtime->random_uuid());
  return apply_updates({}, "", backend.stage_create(name, updates), 0).location;
}

}  // namespace

PathRewriteResult rewrite_table_path(const Table& given, const PathRewriteOptions& options) {
  const LoadedTable newest = given.impl().newest();
  const Context& context = newest.context;
  const std::string target(without_trailing_slash(options.target_prefix));
  if (options.source_prefix.empty() || target.empty() ||
      without_trailing_slash(options.source_prefix) == target) {
    fail(kInvalidArgument, "source_prefix and target_prefix must be given, and differ");
  }
  LoadedTable table = newest;
  if (!options.end_version.empty()) table.state = version_named(newest, options.end_version);
  std::unordered_set<std::string> copied_before;
  if (!options.start_version.empty()) {
    const TableState start = version_named(table, options.start_version);
    // What has expired since can no longer be needed.
    TableMetadata remaining = *start.metadata;
    std::erase_if(remaining.snapshots, [&](const auto& snapshot) {
      return !table.metadata().find_snapshot(snapshot->id);
    });
    Reach(context, false)
        .everything({std::make_shared<TableMetadata>(std::move(remaining)), start.location},
                    [&](const std::string& path, FileKind) { copied_before.insert(path); });
  }
  const std::string staging =
      options.staging_location.empty()
          ? str("{}/copy-table-staging-{}", metadata_folder(table.metadata()),
                context.runtime->random_uuid())
          : absolute_location(options.staging_location);
  require_empty(*context.io, staging);
  const auto target_of = [&, prefix = NormalPath(options.source_prefix)](const std::string& path) {
    if (const auto rest = part_below(path, prefix)) return target + *rest;
    fail(kInvalidArgument, "{} does not begin with the source prefix {}", path,
         options.source_prefix);
  };
  Relocation relocation(table, context, target_of, [&](const std::string& path) {
    return staging + path.substr(target.size());
  });
  relocation.run();

  PathRewriteResult result{std::string(file_name_of(table.state.location)), "N/A",
                           relocation.manifests, relocation.delete_files};
  if (options.create_file_list) {
    const auto list = context.io->create(result.file_list_location = staging + "/file-list");
    for (const Relocation::Item& item : relocation.items) {
      // Rewritten files are small, and fit together only as one set.
      const bool is_there = item.source == item.original && copied_before.contains(item.original);
      if (!is_there) list->write(str("{},{}\n", csv_cell(item.source), csv_cell(item.target)));
    }
    list->close();
  }
  relocation.keep();
  return result;
}

Table copy_table(const Table& table, const Catalog& catalog, std::string_view name,
                 const std::string& location) {
  const TableName parsed = TableName::parse(name);
  const Context& output = catalog.impl().context;
  if (catalog.has_table(name))
    fail(kAlreadyExists, "the table {} already exists", parsed.to_string());
  catalog.namespace_properties(format_name(parsed.space));
  const std::string target = home_for(catalog, parsed, location);
  const NormalPath prefix(table.location());
  const std::string& newest = table.metadata_location();
  const bool is_moved = !table.impl().backend && !NormalPath(newest).is_at_or_below(prefix) &&
                        file_name_of(parent_of(newest)) == "metadata";
  const NormalPath folder =
      is_moved ? NormalPath(std::string(parent_of(parent_of(newest)))) : prefix;
  if (NormalPath(target).is_at_or_below(folder))
    fail(kInvalidArgument, "a copy cannot lie inside its original");
  require_empty(*output.io, target);
  const LoadedTable unborn{output, catalog.impl().backend, parsed};
  if (!location.empty()) refuse_others_folder(unborn, target);

  // Files from elsewhere come along, so that the two tables share none.
  const auto target_of = [&](const std::string& path) {
    if (const auto rest = part_below(path, prefix)) return target + *rest;
    if (path == newest) return str("{}/metadata/{}", target, file_name_of(path));
    return external_path(target, path);
  };
  Home* home = catalog.impl().backend->home();
  Properties marks =
      ownership_of_copy(table.impl(), home != nullptr ? home->store().identity() : "");
  if (table.properties().contains(kNameMappingProperty))
    marks[kTakenFoldersProperty] = target + "/external";
  const auto make_its_own = [&, uuid = output.runtime->random_uuid()](TableMetadata& version) {
    version.uuid = uuid;
    version.properties = without_ownership(std::move(version.properties));
    version.properties.erase(kTakenFoldersProperty);
    version.properties.insert(marks.begin(), marks.end());
  };
  Relocation relocation(table.impl(), output, target_of, std::identity(), make_its_own);
  relocation.run();
  relocation.copy_the_rest();
  const std::string metadata = relocation.items.back().target;
  LoadedTable copy{output, catalog.impl().backend, parsed};
  try {
    copy.state = copy.backend->register_table(parsed, metadata, Provenance::kOurs);
    relocation.keep();
  } catch (const Error& error) {
    if (error.code() == kCommitUnknown) relocation.keep();  // It may have landed.
    throw;
  }
  // To a server, any table that is registered comes from elsewhere. The copy is whole either way.
  try {
    if (!copy.backend->ownership(copy.name, copy.state).why_borrowed.empty() && adopt(copy))
      copy = copy.newest();
  } catch (const Error& error) {
    output.runtime->warn(str("{} may need `nunatak adopt` before its upkeep deletes anything: {}",
                             copy.title(), error.what()));
  }
  return Table(std::make_shared<LoadedTable>(std::move(copy)));
}

}  // namespace nunatak
