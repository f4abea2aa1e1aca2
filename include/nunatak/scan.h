#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "nunatak/arrow_stream.h"
#include "nunatak/expression.h"
#include "nunatak/schema.h"

#pragma GCC visibility push(default)
namespace nunatak {

struct ScanOptions {
  // Empty for all. "a.b" gives the struct a with only b. The metadata columns are _file, _pos,
  // _spec_id, _partition, _row_id and _last_updated_sequence_number.
  std::vector<std::string> columns;
  Expression filter;
  std::optional<int64_t> limit;

  // At most one of these three. A branch is read with the table's current schema; anything else
  // with the schema that its snapshot had.
  std::optional<int64_t> snapshot_id;
  std::optional<int64_t> as_of_ms;  // What main was at this time since the epoch.
  std::string ref;                  // A branch or a tag.

  // Only the rows that `append` snapshots added after this one; with -1, ever.
  std::optional<int64_t> since_snapshot_id;
};

// Rows that changed, followed by _change_type (INSERT, DELETE, UPDATE_BEFORE or UPDATE_AFTER),
// _change_ordinal and _commit_snapshot_id.
struct ChangesOptions {
  // `since_snapshot_id` is the start, exclusive; unset, it is the table's creation.
  ScanOptions scan;
  // A delete and an insert of one key in one snapshot are an update. The default key is the
  // table's identifier fields.
  bool pair_updates = true;
  std::vector<std::string> key;
};

struct PlannedFile {
  std::string path;
  std::string format;
  std::string partition;  // Such as "ts_month=2024-03".
  int64_t record_count = 0;
  int64_t size_bytes = 0;
  int64_t delete_files = 0;
};

// What one level of pruning saw, and what it skipped.
struct PruningLevel {
  std::string level;  // manifests, partitions, files, row groups, bloom filters or pages
  std::string unit;   // What `seen` and `skipped` count.
  int64_t seen = 0;
  int64_t skipped = 0;
  int64_t skipped_bytes = 0;
};

// A read of one snapshot. It may be run any number of times, from any thread.
class Scan {
 public:
  const Schema& schema() const;
  // Streams the rows, reading ahead on all threads within the memory budget.
  ArrowStream read() const;
  // Reads no data file whose rows the metadata already accounts for.
  int64_t count() const;
  void plan(const std::function<void(const PlannedFile&)>& visit) const;
  // Reads footers and indexes, but no rows.
  std::vector<PruningLevel> explain() const;

  class [[gnu::visibility("hidden")]] Impl;
  explicit Scan(std::shared_ptr<const Impl> impl) : impl_(std::move(impl)) {}
  const Impl& impl() const { return *impl_; }

 private:
  std::shared_ptr<const Impl> impl_;
};

}  // namespace nunatak
#pragma GCC visibility pop
