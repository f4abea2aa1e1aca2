#pragma once

#include "catalog/loaded_table.h"

namespace nunatak {

// Another table or view in the same catalog.
struct Neighbour {
  std::string name;
  std::string uuid;
  std::string location;
  std::vector<std::string> folders;  // Where it puts its files.
};

// Throws if one cannot be read, since then nobody knows where its files are. One whose metadata is
// gone has none to lose.
std::vector<Neighbour> neighbours_of(const LoadedTable& table);

std::vector<std::string> folders_of(const TableMetadata& table);

}  // namespace nunatak
