// What a table's own metadata says of its owner, its age and its folders. All of it is pure.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "kernel/metadata/updates.h"

namespace nunatak {

// When Nunatak created the table. Other engines' tables lack it.
inline const std::string kCreatedAtProperty = "nunatak.created-at-ms";
// The identity of the catalog that created or adopted it, if that catalog has one.
inline const std::string kOwnerProperty = "nunatak.owner";
// How often it has been adopted. Its folder has a file for each such claim.
inline const std::string kClaimProperty = "nunatak.claim";
// Set by the first commit through a catalog that does not own the table.
inline const std::string kBorrowedProperty = "nunatak.borrowed";
// Set by users: folders, with commas between, whose added files the table may delete.
inline const std::string kTakenFoldersProperty = "nunatak.taken-folders";

// Those that Nunatak keeps for one table, and that a copy of its definition must not inherit.
bool is_ownership_property(std::string_view key);
Properties without_ownership(Properties properties);

int64_t claim_of(const TableMetadata& table);
bool is_marked_borrowed(const TableMetadata& table);

// Where writers put the table's files now: its location, and the folders that properties name.
std::vector<std::string> current_folders(const TableMetadata& table);
// Where they did before a change of those properties or of the location.
std::vector<std::string> former_folders(const TableMetadata& table);
std::vector<std::string> taken_folders(const TableMetadata& table);
void set_listed_folders(TableMetadata& table, const std::vector<std::string>& former,
                        const std::vector<std::string>& taken);
// Whether the metadata file lies outside the folders that it describes, as in a backup of them.
bool lies_apart(const TableMetadata& table, std::string_view metadata_location);
// Records the folders that the table leaves on its way from `before` to `after`.
Updates remember_folders(const TableMetadata& before, const TableMetadata& after);

// When the table was created, or else the earliest time that it remembers, which is later.
int64_t known_since_ms(const TableMetadata& table);

// Whether Iceberg's writers name files so: Java's engines, Trino, PyIceberg, DuckDB and Nunatak.
bool is_engine_file_name(std::string_view name);

}  // namespace nunatak
