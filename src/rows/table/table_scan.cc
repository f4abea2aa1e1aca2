// Scans of a table's rows, and of its metadata tables.

#include "kernel/plan/changes.h"
#include "rows/read/task_reader.h"
#include "rows/table/governed_scan.h"
#include "rows/table/inspect/metadata_tables.h"
#include "rows/table/scan_impl.h"

namespace nunatak {
namespace {

// Ends once the tasks so far are sure to give this many rows.
TaskSource enough_for(int64_t rows, TaskSource tasks) {
  return [rows, tasks = std::move(tasks)]() mutable -> TaskPtr {
    TaskPtr task = rows > 0 ? tasks() : nullptr;
    if (task) rows -= known_row_count(*task).value_or(0);
    return task;
  };
}

class TableScan : public Scan::Impl {
 public:
  TableScan(const Table& table, const ScanOptions& options, Version version)
      : Impl(table, options, version.schema->fields,
             metadata_columns(*table.impl().state.metadata)),
        snapshot_(version.snapshot) {
    if (const std::optional<int64_t> since = options.since_snapshot_id) {
      appends_ = snapshots_between(metadata(), since == -1 ? std::nullopt : since, snapshot_);
    }
  }

  TaskSource tasks() const override { return plan(nullptr); }
  TaskSource tasks_with_metrics() const override { return plan(nullptr, {}, /*is_whole=*/true); }

  SplitSource read_for_query(const Fields& columns, const QueryRead& query) const override {
    TaskRead read = reading();
    read.columns = columns;
    read.filter_is_hint = read.keeps_compact = true;
    read.variant_paths = query.variant_paths;
    const Planner planner = [this, filters = query.variant_filters](std::set<int> ids) {
      for (const VariantFilter& filter : filters) ids.insert(filter.field_id);
      return within_variant_bounds(plan(nullptr, std::move(ids)), filters);
    };
    if (const auto* top = std::get_if<TopRows>(&query.goal))
      return split_for_each_batch(read_top_rows(read, planner, *top));
    if (const auto* totals = std::get_if<Aggregates>(&query.goal))
      return read_for_aggregates(read, planner, *totals, query.readers);
    return read_splits(std::move(read), planner({}), query.readers);
  }

  int64_t count() const override {
    return std::min(count_task_rows(reading(), tasks()), limit_.value_or(INT64_MAX));
  }

  void explain(const std::shared_ptr<PruningStats>& stats) const override {
    TaskRead read = reading();
    read.stats = stats;
    read.only_prune = true;
    count_rows(read_tasks(std::move(read), plan(stats)));
  }

 private:
  BatchSource rows() const override { return read_tasks(reading(), tasks()); }

  TaskRead reading() const {
    return {.context = context(),
            .table = table_.impl().state.metadata,
            .schema = known_,
            .columns = schema_.fields,
            .uses_cache = true};
  }

  TaskSource plan(std::shared_ptr<PruningStats> stats, std::set<int> metrics_wanted = {},
                  bool is_whole = false) const {
    const PlanRequest request{.context = context(),
                              .table = table_.impl().state.metadata,
                              .filter = without_metadata_columns(filter_),
                              .stats = std::move(stats),
                              .reads_only_matching_rows = true,
                              .wants_whole_entries = is_whole,
                              .metrics_wanted = std::move(metrics_wanted)};
    TaskSource tasks =
        appends_ ? plan_appends(request, *appends_) : plan_snapshot(request, snapshot_);
    if (request.filter.field_ids() != filter_.field_ids()) {
      tasks = with_residual(std::move(tasks), filter_);
    }
    return limit_ ? enough_for(*limit_, std::move(tasks)) : tasks;
  }

  const Snapshot* snapshot_;
  std::optional<std::vector<const Snapshot*>> appends_;
};

class MetadataScan : public Scan::Impl {
 public:
  MetadataScan(const Table& table, const ScanOptions& options, MetadataTable source)
      : Impl(table, options, source.fields), source_(std::move(source)) {}

 private:
  BatchSource rows() const override { return narrow(source_.open(), source_.fields); }

  MetadataTable source_;
};

}  // namespace

Scan Table::scan(const ScanOptions& options) const {
  if (impl_->metadata().read_rules) return governed_scan(*this, options, new_salt());
  const Version version = Version::of(*impl_->state.metadata, options);
  return Scan(std::make_shared<TableScan>(*this, options, version));
}

Scan Table::inspect(std::string_view name, const ScanOptions& options) const {
  if (options.since_snapshot_id) {
    fail(kInvalidArgument, "a metadata table cannot be read since a snapshot");
  }
  const Snapshot* snapshot = Version::of(*impl_->state.metadata, options).snapshot;
  return Scan(std::make_shared<MetadataScan>(
      *this, options, metadata_table(name, impl_->context, impl_->state, snapshot)));
}

}  // namespace nunatak
