// Tasks become batches: row groups are pruned, columns read by id, defaults and metadata columns
// filled in, deletes applied and the rest of the filter tested.
#pragma once

#include "kernel/plan/planner.h"
#include "rows/arrow/batch.h"
#include "rows/formats/packed_pages.h"
#include "rows/read/variant_paths.h"

namespace nunatak {

// For a reader that wants fewer rows the more it has seen, and takes them in any order.
struct Search {
  std::function<Predicate()> still_wanted;  // Only a hint, for each segment of a file.
  bool starts_at_the_end = false;           // Of each file.
};

struct TaskRead {
  Context context;
  MetadataPtr table;
  Fields schema;   // What filters are bound to.
  Fields columns;  // Any part of `schema`, and metadata columns.

  // Runs on the reading threads, in any order, for each batch that has rows. Null drops the batch.
  std::function<Batch(const TaskPtr&, const Batch&)> then;
  bool filter_is_hint = false;  // Rows that fail it may come too.
  std::shared_ptr<PruningStats> stats;
  bool keeps_compact = false;  // Columns may come as in compact_arrays.h, in any batch.
  bool only_prune = false;     // Fills `stats`, and gives no rows.
  std::optional<Search> search;
  bool uses_cache = false;  // For users' scans, which may well come again.
  VariantPaths variant_paths;
  std::shared_ptr<PackedPages> packed_pages;  // For a rewrite, whose columns have page_marks().
  // For one Parquet file, as in ReadRequest.
  std::vector<int64_t> positions;
  std::optional<int> row_group;
};

// Reads ahead on all threads, and gives rows in the order of the tasks.
BatchSource read_tasks(TaskRead read, TaskSource tasks);

// Gives the rows in parts, in order, and an empty function at the end. One thread at a time may
// call it, and then reads its part beside the others.
using SplitSource = std::function<BatchSource()>;
// For so many threads that each work on the rows that they take. Where those are as many as would
// read ahead, they decode for themselves: then no core waits for another, and rows stay in its
// cache.
SplitSource read_splits(TaskRead read, TaskSource tasks, int readers);
SplitSource split_for_each_batch(BatchSource rows);

// Set if the metadata says how many rows the task gives.
std::optional<int64_t> known_row_count(const FileTask& task);
// Reads only the files whose count is not known, and of those only what filter and deletes need.
int64_t count_task_rows(TaskRead read, TaskSource tasks);
TaskSource with_residual(TaskSource tasks, Predicate residual);

// The columns that every table has besides its own.
Fields metadata_columns(const TableMetadata& table);
// What stored statistics can speak for: they know nothing of metadata columns.
Predicate without_metadata_columns(const Predicate& filter);

}  // namespace nunatak
