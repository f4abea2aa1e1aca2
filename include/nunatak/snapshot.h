#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "nunatak/value.h"

#pragma GCC visibility push(default)
namespace nunatak {

struct Snapshot {
  int64_t id = 0;
  std::optional<int64_t> parent_id;
  int64_t sequence_number = 0;
  int64_t timestamp_ms = 0;
  std::string operation;  // append, overwrite, delete or replace; empty if there is no summary.
  Properties summary;
  std::optional<int> schema_id;
  std::string manifest_list;
  std::vector<std::string> manifests;  // Only in early v1 snapshots, which have no manifest list.
  std::optional<int64_t> first_row_id;
  std::optional<int64_t> added_rows;
  std::optional<std::string> key_id;
  Properties other_members;  // Internal: what the spec does not name, as JSON. Commits keep it.
};

// What snapshot expiry keeps. Where one is unset, the table's properties decide.
struct Retention {
  std::optional<int64_t> max_ref_age_ms;
  std::optional<int64_t> max_snapshot_age_ms;    // Branches only.
  std::optional<int64_t> min_snapshots_to_keep;  // Branches only.

  bool operator==(const Retention&) const = default;
};

// A branch or a tag.
struct SnapshotRef {
  int64_t snapshot_id = 0;
  bool is_tag = false;
  Retention retention;

  bool operator==(const SnapshotRef&) const = default;
};

}  // namespace nunatak
#pragma GCC visibility pop
