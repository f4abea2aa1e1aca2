// The files of statistics that table metadata lists. They are read only on request, so that a
// writer's mistake in them cannot keep a table from opening.
#pragma once

#include "kernel/metadata/table_metadata.h"

namespace nunatak {

struct BlobDescription {
  // Without the braces, since a Puffin footer has more members.
  void write_members(JsonWriter& out) const;

  std::string type;
  std::vector<int> fields;
  int64_t snapshot_id = -1;
  int64_t sequence_number = -1;
  Properties properties;
};

struct StatisticsFile {
  static StatisticsFile parse(const Json& json, bool of_partitions);
  void write(JsonWriter& out) const;

  bool of_partitions = false;
  int64_t snapshot_id = 0;
  std::string path;
  int64_t size_bytes = 0;
  // Of a Puffin file, which statistics of partitions are not.
  int64_t footer_bytes = 0;
  std::optional<std::string> key_metadata;
  std::vector<BlobDescription> blobs;
};

std::vector<StatisticsFile> statistics_of(const TableMetadata& table);
void set_statistics(TableMetadata& table, const std::vector<StatisticsFile>& files);

// By field id, as of the snapshot or of its nearest ancestor that has any.
std::map<int, int64_t> distinct_counts(const TableMetadata& table, const Snapshot* snapshot);

}  // namespace nunatak
