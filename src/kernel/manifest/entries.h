// What manifests and manifest lists hold.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "kernel/types/fields.h"
#include "nunatak/data_file.h"

namespace nunatak {

enum class EntryStatus { kExisting, kAdded, kDeleted };

// A new entry or manifest takes its sequence number from the commit that lands it.
inline constexpr int64_t kUnassigned = -1;

FileFormat parse_file_format(std::string_view name);
std::string_view name_of(FileFormat format);  // In upper case, as Java writes it.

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
