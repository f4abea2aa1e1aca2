// A snapshot, or a range of them, and a filter become file tasks.
#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <vector>

#include "kernel/expr/predicate.h"
#include "kernel/manifest/context.h"
#include "kernel/manifest/entries.h"
#include "kernel/metadata/table_metadata.h"

namespace nunatak {

// All that is needed to read one data file.
struct FileTask {
  ManifestEntry entry;  // Without metrics, unless they were asked for.
  std::vector<EntryPtr> deletes;
  Predicate residual;  // The part of the filter that the metadata could not settle.
  // For changelogs: if set, of the rows left, only those that these files delete are read.
  std::optional<std::vector<EntryPtr>> deleted_by;
  // The ids of the columns in which the manifest counts values other than nulls. It may be null.
  std::shared_ptr<const std::vector<int>> counted_columns;
};
using TaskPtr = std::shared_ptr<const FileTask>;
inline constexpr int64_t kTaskBytes = 1024;  // The memory that one takes, roughly.
// Gives null at the end. One thread at a time may call it.
using TaskSource = std::function<TaskPtr()>;

TaskSource each_of(std::vector<TaskPtr> tasks);
std::vector<TaskPtr> collect(const TaskSource& source, size_t max_count = SIZE_MAX);

struct PruningCounter {
  void record(bool skip, int64_t bytes, int64_t count = 1) {
    seen += count;
    if (!skip) return;
    skipped += count;
    skipped_bytes += bytes;
  }
  std::atomic<int64_t> seen, skipped, skipped_bytes;
};

struct PruningStats {
  PruningCounter manifests, partitions, files, row_groups, bloom_filters, pages;
};

struct PlanRequest {
  Context context;
  MetadataPtr table;
  Predicate filter;
  std::shared_ptr<PruningStats> stats;  // May be null.
  // Leaves out equality deletes that hit only rows outside the filter. Set it for a scan, and
  // never for a rewrite, which copies those rows and would revive them.
  bool reads_only_matching_rows = false;
  bool wants_whole_entries = false;  // With their metrics and split offsets.
  std::set<int> metrics_wanted;      // Otherwise, with the metrics of only these columns.
};

// Tasks stream out while manifests are pruned on all threads. A null snapshot gives none.
TaskSource plan_snapshot(const PlanRequest& request, const Snapshot* snapshot);
// The files that the `append` snapshots among these added, with no deletes.
TaskSource plan_appends(const PlanRequest& request, const std::vector<const Snapshot*>& snapshots);

// The files of these manifests, with no deletes.
TaskSource plan_files(const PlanRequest& request, std::vector<ManifestFile> manifests);
// The live entries of a delete manifest that the request needs.
std::vector<ManifestEntry> read_deletes(const PlanRequest& request, const ManifestFile& manifest);

}  // namespace nunatak
