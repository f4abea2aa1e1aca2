// What the table should hold, worked out from rows alone, and its comparison with what landed.
#pragma once

#include <functional>

#include "nunatak/maintenance.h"
#include "simulator/contents.h"

namespace nunatak::test {

// What a change means, whatever files it took.
struct Meaning {
  std::function<bool(const Record&)> deletes = [](const Record&) { return false; };
  std::function<Record(Record)> updates;  // If set, gives what replaces each deleted row.
  std::vector<Record> inserts;
  // Under snapshot isolation it deletes only the versions that it read, which are these.
  std::optional<std::set<int64_t>> versions_read;
  bool needs_all_it_read = false;
  // If set, it relies on these rows, though it changes only some: they must have these versions.
  std::function<bool(const Record&)> reads;
  std::set<int64_t> versions_seen;
};

// One step of a transaction, as its writer meant it.
struct Intent {
  enum class Kind { kNothing, kSnapshot, kSetRef, kFastForward, kDropRef, kExpire };

  Kind kind = Kind::kNothing;
  std::string description;
  std::string ref = kMainBranch;
  int64_t snapshot_id = 0;
  bool staged_only = false;
  bool is_blind = false;  // No other writer can conflict with it.
  bool copies_rows_without_ids = false;
  Meaning meaning;
  ExpireOptions expiry;
};

class Model {
 public:
  Model(const Contents& contents, Context context)
      : contents_(contents), context_(std::move(context)) {}

  // Throws a Violation unless the metadata file is the last one with these steps applied in order.
  void land(const std::string& location, const std::vector<Intent>& steps);
  // The change that a snapshot made, to be repeated elsewhere.
  Meaning meaning_of(const Snapshot& snapshot) const;
  // The metadata files, and every file that a kept snapshot needs.
  std::set<std::string> files() const;
  bool needs(const std::string& path) const;
  // Reads every kept snapshot again, with nothing cached.
  void check_kept_snapshots();
  size_t expired_count() const { return rows_.size() - kept_.size(); }
  size_t snapshot_count() const { return rows_.size(); }

 private:
  void add_snapshot(const MetadataPtr& table, const Intent& step);
  void expire(const TableMetadata& table, const ExpireOptions& options);
  Records scan(const MetadataPtr& table, const Snapshot& snapshot);
  void check_changelog(const MetadataPtr& table, const Snapshot& snapshot) const;
  const Records& rows_of(std::optional<int64_t> snapshot_id) const;
  std::optional<int64_t> head(const std::string& ref) const;

  const Contents& contents_;
  Context context_;
  std::map<int64_t, Records> rows_;
  std::map<std::string, int64_t> refs_;
  std::map<int64_t, std::set<std::string>> kept_;  // The files of each unexpired snapshot.
  std::set<std::string> versions_;
  MetadataPtr newest_;
};

}  // namespace nunatak::test
