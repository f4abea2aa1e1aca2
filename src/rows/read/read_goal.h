// What a query does with a scan's rows, where knowing it spares reading most of them.
#pragma once

#include <set>
#include <variant>

#include "kernel/expr/evaluator.h"
#include "rows/read/task_reader.h"

namespace nunatak {

// It keeps only the first rows in the order of a top-level column of a scalar type.
struct TopRows {
  int field_id = 0;
  bool is_descending = false;
  bool has_nulls_first = false;
  int64_t count = 0;
};

// It only counts rows and takes extremes, by groups. Each set has ids of top-level columns.
struct Aggregates {
  std::set<int> keys;
  std::set<int> minima;
  std::set<int> maxima;
  std::set<int> counted;
  bool counts_rows = false;
};

using ReadGoal = std::variant<std::monostate, TopRows, Aggregates>;

// All that a query tells a scan, apart from its columns and its filter.
struct QueryRead {
  ReadGoal goal;
  VariantPaths variant_paths;
  std::vector<VariantFilter> variant_filters;
  int readers = 1;  // Threads.
};

// Plans the scan afresh. Its tasks have the metrics of these columns.
using Planner = std::function<TaskSource(const std::set<int>& metrics_wanted)>;

// Gives every row that passes the filter and may be among the first, ties included.
BatchSource read_top_rows(TaskRead read, const Planner& plan, const TopRows& top);

// Gives rows with the same aggregates as the scan's. Where metadata speaks for whole files, their
// batches are stand-ins: these have a last column more, which says how often each row counts; they
// need no filtering; and columns that the goal does not name are null.
SplitSource read_for_aggregates(TaskRead read, const Planner& plan, const Aggregates& goal,
                                int readers);

// What a manifest says of a top-level column in a task's file.
struct KnownColumn {
  KnownColumn(const TableMetadata& table, const FileTask& task, const Field& field);

  ColumnStats stats;
  std::optional<int64_t> values;  // Those that are not null.
  bool is_partition = false;      // Then its bounds are its one value.
};

}  // namespace nunatak
