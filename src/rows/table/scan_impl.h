// What the scans of rows, of changes and of metadata tables have in common.
#pragma once

#include "kernel/api/version.h"
#include "kernel/plan/planner.h"
#include "rows/read/read_goal.h"
#include "rows/table/impl.h"

namespace nunatak {

class Scan::Impl {
 public:
  // Without a choice of columns, a scan gives `usual`. The options may also name those in `more`.
  Impl(Table table, const ScanOptions& options, Fields usual, const Fields& more = {});
  virtual ~Impl() = default;

  const Schema& schema() const { return schema_; }
  // The scan must outlive the source.
  BatchSource read() const;
  // For a query, which applies the filter itself and takes compact arrays. `columns` are any part
  // of those known. With a goal, the filter must be the query's own. Only a table's rows allow it.
  virtual SplitSource read_for_query(const Fields& columns, const QueryRead& query) const;
  virtual int64_t count() const;
  virtual TaskSource tasks() const;
  virtual TaskSource tasks_with_metrics() const { return tasks(); }
  virtual void explain(const std::shared_ptr<PruningStats>& stats) const;
  const TableMetadata& metadata() const { return *table_.impl().state.metadata; }
  const Context& context() const { return table_.impl().context; }
  const Fields& known_columns() const { return known_; }
  bool has_limit() const { return limit_.has_value(); }

 protected:
  // Filters and projects batches of `fields`, which hold all that the scan needs.
  BatchSource narrow(BatchSource rows, const Fields& fields) const;

  Table table_;
  Fields known_;  // Every column that the options may name.
  Schema schema_;
  Predicate filter_;
  std::optional<int64_t> limit_;

 private:
  // The rows of schema() that pass the filter; perhaps more than the limit.
  virtual BatchSource rows() const = 0;
};

}  // namespace nunatak
