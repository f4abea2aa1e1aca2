#include "maintain/neighbours.h"

#include "base/error.h"
#include "metadata/locations.h"

namespace nunatak {

std::vector<std::string> folders_of(const TableMetadata& table) {
  return {data_folder(table), metadata_folder(table)};
}

std::vector<Neighbour> neighbours_of(const LoadedTable& table) {
  std::vector<Neighbour> all;
  CatalogBackend& catalog = *table.backend;
  const auto add = [&](const TableName& name) {
    table.context.runtime->check_interrupt();
    if (name.is_view) {
      const auto view = catalog.load_view(name);
      if (view) all.push_back({name.to_string(), "", view->metadata.location});
    } else if (const auto other = name == table.name ? std::nullopt : catalog.load(name)) {
      const TableMetadata& metadata = *other->metadata;
      all.push_back({name.to_string(), metadata.uuid, metadata.location, folders_of(metadata)});
    }
  };
  for (const Namespace& space : catalog.names().namespaces()) {
    for (const bool is_view : {false, true}) {
      for (const std::string& name :
           is_view ? catalog.names().views(space) : catalog.names().tables(space)) {
        try {
          add({space, name, is_view});
        } catch (const Error& error) {
          if (error.code() == kNotFound) continue;
          rethrow_at(str("cannot tell whether {} shares files with {}",
                         TableName{space, name}.to_string(), table.title()));
        }
      }
    }
  }
  return all;
}

}  // namespace nunatak
