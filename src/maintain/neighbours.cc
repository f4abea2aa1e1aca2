#include "maintain/neighbours.h"

#include <algorithm>
#include <filesystem>

#include "base/error.h"
#include "io/path.h"
#include "metadata/locations.h"
#include "metadata/metadata_json.h"

namespace nunatak {
namespace {

// Through any links, if it is local.
NormalPath real_folder(const std::string& folder) {
  NormalPath plain(folder);
  if (!plain.scheme.empty() && plain.scheme != "file") return plain;
  std::error_code error;
  const auto real = std::filesystem::weakly_canonical(plain.path, error);
  return error ? plain : NormalPath(real.string());
}

}  // namespace

bool lies_in(const std::string& inner, const std::string& outer) {
  return real_folder(inner).is_at_or_below(real_folder(outer));
}

std::vector<std::string> folders_of(const TableMetadata& table) {
  return {data_folder(table), metadata_folder(table)};
}

void refuse_if_copied(const LoadedTable& table, std::string_view deed) {
  const std::string usual = table.backend->usual_location(table.name);
  if (lies_in(table.metadata().location, usual)) return;
  for (const std::string& name : table.context.io->list(usual + "/metadata")) {
    const auto is_it = [&](const MetadataLogEntry& entry) {
      return file_name_of(entry.file) == name;
    };
    if (file_name_of(table.state.location) != name &&
        std::ranges::none_of(table.metadata().metadata_log, is_it))
      continue;
    if (read_metadata(*table.context.io, usual + "/metadata/" + name)->location !=
        table.metadata().location)
      return;
    fail(kDenied,
         "cannot {} {}: its files are those in {}, of which {} is a copy. To have a table of its "
         "own, copy that folder with --moved",
         deed, table.title(), table.metadata().location, usual);
  }
}

std::vector<Neighbour> neighbours_of(const LoadedTable& table, bool skips_unreadable) {
  std::vector<Neighbour> all;
  CatalogBackend& catalog = *table.backend;
  const auto add = [&](const TableName& name) {
    table.context.runtime->check_interrupt();
    if (name.is_view) {
      const auto view = catalog.load_view(name);
      if (view) all.push_back({name.to_string(), "", view->metadata.location});
    } else if (const auto other = name == table.name ? std::nullopt : catalog.load(name)) {
      const TableMetadata& metadata = *other->metadata;
      all.push_back(
          {name.to_string(), metadata.uuid, metadata.location, folders_of(metadata), *other});
    }
  };
  for (const Namespace& space : catalog.names().namespaces()) {
    for (const bool is_view : {false, true}) {
      for (const std::string& name :
           is_view ? catalog.names().views(space) : catalog.names().tables(space)) {
        try {
          add({space, name, is_view});
        } catch (const Error& error) {
          if (error.code() == kNotFound ||
              (skips_unreadable && (error.code() == kCorrupt || error.code() == kUnsupported)))
            continue;
          rethrow_at(str("cannot tell whether {} shares files with {}",
                         TableName{space, name}.to_string(), table.title()));
        }
      }
    }
  }
  return all;
}

}  // namespace nunatak
