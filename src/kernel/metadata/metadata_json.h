#pragma once

#include <string>
#include <string_view>

#include "kernel/metadata/table_metadata.h"
#include "nunatak/file_io.h"

namespace nunatak {

// Some writers draw ids from all 64 bits and print them unsigned. Those read as negative.
std::optional<int64_t> parse_snapshot_id(std::string_view text);

// The text of one version's snapshots. They are most of a metadata file, and the next version
// mostly begins with the same ones, so it need not write or parse them again.
struct SnapshotsJson {
  // Takes the text of `earlier`, which may be null, if the table still begins with its snapshots.
  SnapshotsJson(const TableMetadata& table, const SnapshotsJson* earlier);

  std::vector<std::shared_ptr<const Snapshot>> snapshots;
  bool has_sequence_numbers;
  std::string items;  // Joined by commas.
};

// Formats v1 to v3. Throws kCorrupt if its parts do not refer to each other soundly.
TableMetadata parse_metadata(std::string_view json);
// The same, sharing the known snapshots. Empty unless the file's begin with exactly their text.
std::optional<TableMetadata> parse_metadata_after(std::string_view json,
                                                  const SnapshotsJson& known);
std::string to_json(const TableMetadata& metadata);
std::string to_json(const TableMetadata& metadata, const SnapshotsJson& its_snapshots);

// Plain or gzipped, whatever its name.
std::string read_metadata_text(FileIO& io, const std::string& path);
MetadataPtr read_metadata(FileIO& io, const std::string& path);

// Whether to_json wrote the document. No other writer puts the properties right after the time.
bool is_written_by_nunatak(const Json& metadata);

}  // namespace nunatak
