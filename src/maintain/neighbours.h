#pragma once

#include "catalog/loaded_table.h"

namespace nunatak {

// Another table or view in the same catalog.
struct Neighbour {
  std::string name;
  std::string uuid;
  std::string location;
  std::vector<std::string> folders;  // Where it puts its files.
  TableState state;                  // Empty for a view.
};

// Throws if one cannot be read, since then nobody knows where its files are. One whose metadata is
// gone has none to lose.
std::vector<Neighbour> neighbours_of(const LoadedTable& table, bool skips_unreadable = false);

// Throws if the warehouse is a copy of another, where the table still has its files.
void refuse_if_copied(const LoadedTable& table, std::string_view deed);

bool lies_in(const std::string& inner, const std::string& outer);  // Through any links.
std::vector<std::string> folders_of(const TableMetadata& table);

}  // namespace nunatak
