// Where a table's files go, and how to find a table that has no catalog.
#pragma once

#include <string>

#include "io/file_io.h"
#include "metadata/table_metadata.h"

namespace nunatak {

std::string data_folder(const TableMetadata& table);
std::string metadata_folder(const TableMetadata& table);
// `previous` is the file that this one replaces, if any.
std::string next_metadata_location(const TableMetadata& table, std::string_view previous,
                                   std::string_view uuid);
std::string data_location(const TableMetadata& table, const PartitionSpec& spec,
                          const std::vector<Value>& partition, const std::string& file_name);

// The newest metadata file below a table's folder. version-hint.text is only a hint: a writer may
// die before updating it. Throws if two files claim the newest version.
std::string find_newest_metadata(FileIO& io, const std::string& table_folder);

}  // namespace nunatak
