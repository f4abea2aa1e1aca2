#include "kernel/base/text.h"
#include "rows/arrow/arrow_types.h"
#include "rows/arrow/projection.h"
#include "rows/arrow/row_filter.h"
#include "rows/table/scan_impl.h"

namespace nunatak {

Scan::Impl::Impl(Table table, const ScanOptions& options, Fields usual, const Fields& more)
    : table_(std::move(table)), known_(usual), limit_(options.limit) {
  if (limit_.value_or(0) < 0) fail(kInvalidArgument, "a limit cannot be negative");
  for (const Field& field : more) {
    if (std::ranges::count(usual, field.name, &Field::name) == 0) known_.push_back(field);
  }
  if (options.columns.empty()) schema_.fields = std::move(usual);
  for (const std::string& name : options.columns)
    select(schema_.fields, resolve_name(known_, name));
  filter_ = bind_filter(options.filter, known_);
}

BatchSource Scan::Impl::read() const {
  if (limit_ == 0) return each_batch_of({});
  if (!limit_) return rows();
  return [source = rows(), left = *limit_]() mutable -> Batch {
    Batch batch = source ? source() : nullptr;
    if (!batch) return nullptr;
    if (batch->num_rows() >= left) {
      batch = batch->Slice(0, left);
      source = nullptr;  // Stops the reading ahead.
    }
    left -= batch->num_rows();
    return batch;
  };
}

SplitSource Scan::Impl::read_for_query(const Fields&, const QueryRead&) const {
  fail(kUnsupported, "only a scan of a table's own rows can be read in part");
}

int64_t Scan::Impl::count() const { return count_rows(read()); }

TaskSource Scan::Impl::tasks() const {
  fail(kUnsupported, "only a scan of a table's own rows has a plan");
}

void Scan::Impl::explain(const std::shared_ptr<PruningStats>&) const { tasks(); }

BatchSource Scan::Impl::narrow(BatchSource rows, const Fields& fields) const {
  return map_batches(
      std::move(rows),
      [this, fields, chosen = Projection::between(fields, schema_.fields)](const Batch& batch) {
        return chosen.apply(filter_rows(filter_, batch, fields));
      });
}

const Schema& Scan::schema() const { return impl_->schema(); }

ArrowStream Scan::read() const {
  // Members go in reverse, so the source and its threads end before the scan does.
  struct Running {
    std::shared_ptr<const Impl> scan;
    BatchSource source;
  };
  auto arrow_schema = to_arrow(schema().fields);
  const auto running = std::make_shared<Running>(Running{impl_, impl_->read()});
  return export_stream({std::move(arrow_schema), [running] { return running->source(); }});
}

int64_t Scan::count() const { return impl_->count(); }

void Scan::plan(const std::function<void(const PlannedFile&)>& visit) const {
  const TableMetadata& table = impl_->metadata();
  const auto as_it_is = [](std::string_view text) { return std::string(text); };
  const TaskSource tasks = impl_->tasks();
  std::string partition_key;
  PlannedFile planned;
  while (const TaskPtr task = tasks()) {
    const DataFile& file = task->entry.file;
    if (std::exchange(partition_key, file.partition_key()) != partition_key) {
      planned.partition = table.partition_text(table.spec(file.spec_id), file.partition, as_it_is);
    }
    planned.path = file.path;
    planned.format = name_of(file.format);
    planned.record_count = file.record_count;
    planned.size_bytes = file.size_bytes;
    planned.delete_files = std::ssize(task->deletes);
    visit(planned);
  }
}

std::vector<PruningLevel> Scan::explain() const {
  const auto stats = std::make_shared<PruningStats>();
  impl_->explain(stats);
  const auto level = [](const char* name, const char* unit, const PruningCounter& counter) {
    return PruningLevel{name, unit, counter.seen, counter.skipped, counter.skipped_bytes};
  };
  return {level("manifests", "manifests", stats->manifests),
          level("partitions", "files", stats->partitions),
          level("files", "files", stats->files),
          level("row groups", "row groups", stats->row_groups),
          level("bloom filters", "row groups", stats->bloom_filters),
          level("pages", "pages", stats->pages)};
}

}  // namespace nunatak
