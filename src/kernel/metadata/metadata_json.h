#pragma once

#include <string>
#include <string_view>

#include "kernel/metadata/table_metadata.h"
#include "nunatak/file_io.h"

namespace nunatak {

// Some writers draw ids from all 64 bits and print them unsigned. Those read as negative.
std::optional<int64_t> parse_snapshot_id(std::string_view text);

// Formats v1 to v3. Throws kCorrupt if its parts do not refer to each other soundly.
TableMetadata parse_metadata(std::string_view json);
std::string to_json(const TableMetadata& metadata);

// Plain or gzipped, whatever its name.
std::string read_metadata_text(FileIO& io, const std::string& path);
MetadataPtr read_metadata(FileIO& io, const std::string& path);

// Whether to_json wrote the document. No other writer puts the properties right after the time.
bool is_written_by_nunatak(const Json& metadata);

}  // namespace nunatak
