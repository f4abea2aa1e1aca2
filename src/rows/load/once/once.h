// Loading each file once: the loader's side of kernel/retention/load_record.h.
#pragma once

#include "kernel/commit/pending_commit.h"
#include "kernel/retention/load_record.h"
#include "kernel/retention/loaded_runs.h"
#include "rows/load/sources/source.h"

namespace nunatak {

// The files that one branch has loaded. It throws kCorrupt if it is damaged or lost.
class LoadRecord {
 public:
  enum class Status { kNew, kLoaded, kChanged };

  LoadRecord(Context context, std::string branch)
      : context_(std::move(context)), branch_(std::move(branch)) {}

  // Null for a table that does not exist.
  void move_to(const MetadataPtr& table);
  // Gives the record its copies in the table's properties, if its last load made none.
  void migrate(const LoadedTable& table);
  // Cheapest for ascending keys.
  Status status_of(const Source& source);
  // Throws if a local source that passes for new was loaded under another path. It looks at only a
  // part of a large record, which is enough to notice a folder that was moved or is named anew.
  void check_none_moved(const SourceList& sources);

 private:
  friend class RecordEntry;

  // Runs `body`, and says what to do if a run that it needs is gone or damaged.
  void guarded(const std::function<void()>& body) const;
  void visit_recent(const std::function<void(const LoadedFile&)>& visit);

  Context context_;
  std::string branch_;
  MetadataPtr table_;
  Runs runs_;
  std::map<std::string, RunReader> readers_;  // By name.
};

// Adds a batch of new files to the record, in the commit that adds their rows. Unless that commit
// may have landed, its runs are removed with it.
class RecordEntry {
 public:
  // Call it before the rows are added. `sources` are sorted. The arguments must outlive the commit.
  RecordEntry(LoadRecord& record, PendingCommit& pending, const SourceList& sources);
  RecordEntry(const RecordEntry&) = delete;
  RecordEntry& operator=(const RecordEntry&) = delete;
  ~RecordEntry();

  // After the rows are added. Throws if a local source has changed since it was listed.
  void pin();
  // Whether the commit failed because another had loaded some of the files.
  bool was_overtaken() const { return was_overtaken_; }
  void keep();

 private:
  Properties summarize(const MetadataPtr& table);
  void check_still_new(const Runs& unseen);
  Runs merged(Runs runs);
  std::string write(int64_t count, const LoadedFiles& files);

  LoadRecord& record_;
  PendingCommit& pending_;
  const SourceList& sources_;
  Runs checked_;  // Those that are known to hold none of the sources.
  std::string own_run_;
  std::map<Runs, std::string> merges_;
  std::map<std::string, std::string> written_;  // Paths, by name.
  Runs listed_;
  Updates pins_;
  bool was_overtaken_ = false;
};

}  // namespace nunatak
