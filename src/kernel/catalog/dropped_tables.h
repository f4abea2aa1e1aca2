// What a catalog remembers of the tables that were dropped from it.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "kernel/base/runtime.h"
#include "kernel/catalog/catalog_backend.h"

namespace nunatak {

struct DroppedTable {
  // Whether the catalog owned it when it was dropped, and no other has adopted it since.
  bool is_still_ours(const TableMetadata& table) const;

  TableName name;
  int64_t dropped_ms = 0;
  std::string metadata_location;
  std::string uuid;
  bool was_borrowed = false;
  std::string key;  // Of its note.
  int64_t claim = 0;
};

// Drops the name, and leaves the files. False if the catalog could not record how to restore it.
bool drop_restorably(CatalogBackend& catalog, Runtime& runtime, const TableName& name);

// Brings back the table that was last dropped under the name, and its namespace if that has gone.
TableState restore_dropped(CatalogBackend& catalog, const TableName& name);

// Newest first.
std::vector<DroppedTable> dropped_tables(NameStore& names, const Namespace& space);

// The last drop of the table with this UUID whose metadata lay in that folder. The namespace
// `likely` is searched first.
std::optional<DroppedTable> find_dropped(NameStore& names, const Namespace& likely,
                                         std::string_view uuid, std::string_view metadata_folder);

// It replaces the note of the same key. The oldest of a namespace give way to new ones.
void record_drop(NameStore& names, const DroppedTable& table);
// Best effort, since a table that is back does not need it.
void forget_drop(NameStore& names, const DroppedTable& table);

}  // namespace nunatak
