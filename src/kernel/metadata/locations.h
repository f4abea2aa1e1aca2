// Where a table's files go, and how to find a table that has no catalog.
#pragma once

#include <string>

#include "kernel/metadata/table_metadata.h"
#include "nunatak/file_io.h"

namespace nunatak {

// The last two are what earlier versions of Java wrote data by.
inline constexpr const char* kFolderProperties[] = {"write.data.path", "write.metadata.path",
                                                    "write.object-storage.path",
                                                    "write.folder-storage.path"};

// Below the table's location. It is hidden, so other engines' orphan removal leaves it alone.
inline constexpr std::string_view kLoadRecordFolder = "_loaded";
// The table properties of that record. See kernel/retention/load_record.h.
inline const std::string kLoadedKey = "nunatak.loaded";
inline const std::string kLastLoadPrefix = "nunatak.loaded-on.";
inline const std::string kRunCopyPrefix = "nunatak.loaded-run.";
inline const std::string kNoRuns = "none";

std::string data_folder(const TableMetadata& table);
std::string metadata_folder(const TableMetadata& table);
bool is_metadata_file(std::string_view path);

// `previous` is the file that this one replaces, if any.
std::string next_metadata_location(const TableMetadata& table, std::string_view previous,
                                   std::string_view uuid);
std::string data_location(const TableMetadata& table, const PartitionSpec& spec,
                          const std::vector<Value>& partition, const std::string& file_name);

// The number in a name such as v3.metadata.json or 00003-UUID.metadata.json; -1 if it has none.
int64_t metadata_version_of(std::string_view name);

// The newest metadata file below a table's folder. version-hint.text is only a hint: a writer may
// die before updating it. Throws if two files claim the newest version.
std::string find_newest_metadata(FileIO& io, const std::string& table_folder);

}  // namespace nunatak
