// What a manifest says of a file. The spec has the meaning of each member.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "nunatak/value.h"

#pragma GCC visibility push(default)
namespace nunatak {

enum class Content { kData, kPositionDeletes, kEqualityDeletes };
enum class FileFormat { kParquet, kOrc, kAvro, kPuffin };

// Anything unset is unknown.
struct ColumnMetrics {
  bool operator==(const ColumnMetrics&) const = default;

  int field_id = 0;
  std::optional<int64_t> size;
  std::optional<int64_t> values;  // With nulls and NaNs.
  std::optional<int64_t> nulls;
  std::optional<int64_t> nans;
  std::optional<std::string> lower;
  std::optional<std::string> upper;
};

// A data file or a delete file.
struct DataFile {
  bool operator==(const DataFile&) const = default;
  bool is_deletion_vector() const { return format == FileFormat::kPuffin; }
  // Deletion vectors share a path, so theirs also has the offset.
  std::string identity() const;
  // Equal for files of one spec and partition.
  std::string partition_key() const;
  ColumnMetrics metrics_of(int field_id) const;
  // The only data file that a position delete file or vector applies to, if it names one.
  std::optional<std::string> target() const;

  Content content = Content::kData;
  std::string path;
  FileFormat format = FileFormat::kParquet;
  int spec_id = 0;
  std::vector<Value> partition;  // In the order of the spec's fields.
  int64_t record_count = 0;      // -1 if unknown.
  int64_t size_bytes = 0;
  std::vector<ColumnMetrics> metrics;  // By ascending field id.
  std::optional<std::string> key_metadata;
  std::vector<int64_t> split_offsets;
  std::vector<int> equality_ids;
  std::optional<int> sort_order_id;
  std::optional<int64_t> first_row_id;
  std::optional<std::string> referenced_data_file;
  std::optional<int64_t> content_offset;
  std::optional<int64_t> content_size;
};

}  // namespace nunatak
#pragma GCC visibility pop
