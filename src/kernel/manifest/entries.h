// What manifests and manifest lists hold.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "kernel/types/fields.h"

namespace nunatak {

enum class Content { kData, kPositionDeletes, kEqualityDeletes };
enum class FileFormat { kParquet, kOrc, kAvro, kPuffin };
enum class EntryStatus { kExisting, kAdded, kDeleted };

// A new entry or manifest takes its sequence number from the commit that lands it.
inline constexpr int64_t kUnassigned = -1;

FileFormat parse_file_format(std::string_view name);
std::string_view name_of(FileFormat format);  // In upper case, as Java writes it.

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

// Once read, everything that an entry inherits from its manifest is filled in.
struct ManifestEntry {
  bool operator==(const ManifestEntry&) const = default;
  bool is_live() const { return status != EntryStatus::kDeleted; }

  EntryStatus status = EntryStatus::kAdded;
  int64_t snapshot_id = 0;
  int64_t sequence_number = kUnassigned;  // The data sequence number, which scopes deletes.
  std::optional<int64_t> file_sequence_number;
  DataFile file;
};
using EntryPtr = std::shared_ptr<const ManifestEntry>;

// The range of one partition field over a manifest. No bounds means no value but null or NaN.
struct FieldSummary {
  bool operator==(const FieldSummary&) const = default;

  bool contains_null = false;
  std::optional<bool> contains_nan;
  std::optional<std::string> lower;
  std::optional<std::string> upper;
};

// An entry of a manifest list.
struct ManifestFile {
  struct Counts {
    bool operator==(const Counts&) const = default;
    int64_t files = 0;
    int64_t rows = 0;
  };
  bool operator==(const ManifestFile&) const = default;
  int64_t live_files() const { return added.files + existing.files; }
  int64_t live_rows() const { return added.rows + existing.rows; }
  void count(const ManifestEntry& entry);

  std::string path;
  int64_t length = 0;
  int spec_id = 0;
  bool has_deletes = false;  // It lists delete files, not data files.
  int64_t sequence_number = kUnassigned;
  int64_t min_sequence_number = kUnassigned;
  int64_t added_snapshot_id = 0;
  Counts added;
  Counts existing;
  Counts deleted;
  std::optional<std::vector<FieldSummary>> partitions;
  std::optional<std::string> key_metadata;
  std::optional<int64_t> first_row_id;
};

}  // namespace nunatak
