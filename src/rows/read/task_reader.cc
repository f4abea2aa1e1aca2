#include "rows/read/task_reader.h"

#include "kernel/base/bytes.h"
#include "kernel/base/parallel.h"
#include "kernel/expr/evaluator.h"
#include "kernel/io/concurrency.h"
#include "kernel/types/reserved_fields.h"
#include "rows/arrow/compact_arrays.h"
#include "rows/arrow/row_filter.h"
#include "rows/deletes/delete_cache.h"
#include "rows/formats/page_marks.h"
#include "rows/formats/stored_file.h"

namespace nunatak {
namespace {

using Stream = OrderedStream<arrow::RecordBatch>;
using Reserve = std::function<void(int64_t bytes)>;

constexpr int64_t kOpenFileBytes = 1 << 20;

// What all tasks of one read share.
struct SharedRead {
  explicit SharedRead(TaskRead given)
      : read(std::move(given)),
        threads(threads_for(*read.context.io, *read.context.runtime, read.table->location,
                            kOpenFileBytes)),
        metadata(metadata_columns(*read.table)),
        deletes(read.context, read.table, read.schema),
        later_deletes(read.context, read.table, read.schema) {}

  TaskRead read;
  int threads;
  Fields metadata;
  DeleteCache deletes;
  DeleteCache later_deletes;  // FileTask::deleted_by comes from another snapshot.
};

Fields fields_to_read(const SharedRead& shared, const FileTask& task) {
  const TaskRead& read = shared.read;
  Fields fields = read.columns;
  for (const int id : task.residual.field_ids()) {
    select(fields, find_path(find_field(read.schema, id) ? read.schema : shared.metadata, id));
  }
  select_delete_keys(fields, task.deletes, read.schema, *read.table);
  if (task.deleted_by) select_delete_keys(fields, *task.deleted_by, read.schema, *read.table);
  return fields;
}

// Like Java, identity partition values win over the file's own columns, as they do in pruning.
std::map<int, Value> constants_of(const SharedRead& shared, const DataFile& file) {
  std::map<int, Value> constants{{reserved::kFile, file.path},
                                 {reserved::kSpecId, file.spec_id},
                                 {reserved::kPosition, 0},
                                 {page_marks().id, Value()}};
  const auto& spec = shared.read.table->spec(file.spec_id).fields;
  for (size_t i = 0; i < spec.size(); ++i) {
    if (spec[i].transform.kind != Transform::Kind::kIdentity) continue;
    constants[spec[i].source_id] = file.partition[i];
  }
  Value::List partition;
  const Fields& all = find_field(shared.metadata, reserved::kPartition)->type.fields;
  for (const Field& field : all) {
    const size_t i = std::ranges::find(spec, field.id, &PartitionField::field_id) - spec.begin();
    partition.push_back(i < spec.size() ? file.partition[i] : Value());
  }
  constants[reserved::kPartition] = all.empty() ? Value() : Value(std::move(partition));
  return constants;
}

// Where `stored` is null, or is not given, row i gets first + i * step.
ArrayPtr fill_numbers(const arrow::Array* stored, int64_t rows, int64_t first, int64_t step) {
  if (stored != nullptr && stored->null_count() == 0) return arrow::MakeArray(stored->data());
  std::shared_ptr<arrow::Buffer> buffer = unwrap(arrow::AllocateBuffer(rows * 8));
  auto* values = buffer->mutable_data_as<int64_t>();
  for (int64_t row = 0; row < rows; ++row) values[row] = first + row * step;
  if (stored != nullptr && stored->null_count() < rows) {
    const auto* own = stored->data()->GetValues<int64_t>(1);
    for (int64_t row = 0; row < rows; ++row) {
      if (stored->IsValid(row)) values[row] = own[row];
    }
  }
  return std::make_shared<arrow::Int64Array>(rows, std::move(buffer));
}

// Empty unless the filter is a list of positions.
std::vector<int64_t> listed_positions(const Predicate& filter) {
  const Condition* test = filter.condition.get();
  std::vector<int64_t> positions;
  if (test != nullptr && test->field_id == reserved::kPosition && test->op == Expression::Op::kIn &&
      !test->negated) {
    std::ranges::transform(test->values, std::back_inserter(positions), &Value::integer);
  }
  return positions;
}

// Of the stored bytes, the part that these columns take; all, if the file does not say.
double share_of(const SourceColumns& columns, const std::map<int, int64_t>& sizes, int64_t all) {
  double share = 0;
  for (const SourceColumn& column : columns) {
    const auto size = sizes.find(column.id);
    share += !column.children.empty() ? share_of(column.children, sizes, all)
             : size == sizes.end() ? 1
                                   : static_cast<double>(size->second) / static_cast<double>(all);
  }
  return std::clamp(share, 0.0, 1.0);
}

// One data file, ready to be read by several threads.
class OpenTask {
 public:
  OpenTask(SharedRead& shared, TaskPtr task)
      : shared_(shared),
        read_(shared.read),
        task_(std::move(task)),
        file_(read_.context, task_->entry.file, read_.table.get(), read_.uses_cache),
        fields_(fields_to_read(shared, *task_)),
        output_(Projection::between(fields_, read_.columns)) {
    if (task_->counted_columns)
      file_.require_columns(*task_->counted_columns, *read_.table, task_->entry.file.spec_id);
    std::map<int, Value> constants = constants_of(shared, task_->entry.file);
    request_ = {
        .filter = without_metadata_columns(task_->residual),
        .wanted = fields_,
        .stats = read_.stats.get(),
        .only_prune = read_.only_prune,
        .positions = read_.positions.empty() ? listed_positions(task_->residual) : read_.positions,
        .row_group = read_.row_group,
        // Under a filter, only the rows that pass are then looked up.
        .keeps_compact =
            read_.keeps_compact || (!read_.filter_is_hint && !task_->residual.is_true())};
    request_.packed_pages = read_.packed_pages.get();
    request_.runtime = read_.context.runtime.get();
    std::erase_if(request_.wanted,
                  [&](const Field& field) { return constants.contains(field.id); });
    request_.columns = select_columns(file_.columns(), request_.wanted);
    keep_variant_paths(request_.columns, read_.variant_paths);
    stored_.emplace(request_.columns, fields_, std::move(constants));
    // Statistics count each row group once.
    if (!read_.stats)
      file_.fit_segments(request_.columns, kFitSegmentBytes / (read_.search ? 4 : 1));
    if (read_.only_prune) return;
    if (shared.threads > read_.context.runtime->threads()) segment_bytes_ = guess_segment_bytes();
    if (!task_->deletes.empty()) deletes_ = shared.deletes.load(task_->entry, task_->deletes);
    if (task_->deleted_by)
      deleted_by_ = shared.later_deletes.load(task_->entry, *task_->deleted_by);
  }

  // The task must outlive the source.
  BatchSource read(size_t split, size_t splits, const Reserve& reserve) const {
    const size_t first = file_.segment_count() * split / splits;
    const size_t end = file_.segment_count() * (split + 1) / splits;
    if (first == end) return each_batch_of({});
    reserve(segment_bytes_);
    return chain([this, reserve, next = first, end]() mutable {
      return next < end ? read_segment(next++, reserve) : BatchSource();
    });
  }

 private:
  BatchSource read_segment(size_t segment, const Reserve& reserve) const {
    struct Reading {
      ReadRequest request;
      RowRuns runs;
    };
    const auto reading =
        std::make_shared<Reading>(within_budget(request_, *read_.context.runtime->memory, reserve));
    if (read_.search) {
      reading->request.filter =
          Predicate::combine(false, {request_.filter, read_.search->still_wanted()});
      if (read_.search->starts_at_the_end) segment = file_.segment_count() - 1 - segment;
    }
    reading->runs = file_.open(segment, reading->request, *stored_);
    return [this, reading]() -> Batch {
      for (RowRun run; (run = reading->runs()).batch; run = {}) {
        if (Batch batch = finish(with_row_numbers(run.batch, run.first_row), run.first_row))
          return batch;
      }
      return nullptr;
    };
  }

  // What is fetched for one segment, and a batch decoded from that.
  int64_t guess_segment_bytes() const {
    constexpr int64_t kInflation = 4;
    const int64_t all = std::clamp<int64_t>(task_->entry.file.size_bytes, 1, int64_t{1} << 48);
    const double share = share_of(request_.columns, file_.reader().column_sizes(), all);
    const int64_t stored = static_cast<int64_t>(share * static_cast<double>(all)) /
                           std::max<int64_t>(1, static_cast<int64_t>(file_.segment_count()));
    return stored + std::min<int64_t>(kInflation * stored, kBatchBytes);
  }

  ArrayPtr marks_from(int64_t first_row, int64_t rows) const {
    std::vector<int32_t> marks(rows, kNoMark);
    const int64_t start = file_.reader().row_group_start(first_row);
    const bool has_marks = start >= 0 && file_.row_count() >= kLargeFileRows;
    for (int64_t row = floor_mod(start - first_row, kUsualPageRows); row < rows && has_marks;
         row += kUsualPageRows) {
      marks[row] = first_row + row == start ? kStartsRowGroup : kStartsPage;
    }
    return std::make_shared<arrow::Int32Array>(rows, arrow::Buffer::FromVector(std::move(marks)));
  }

  Batch with_row_numbers(const Batch& batch, int64_t first_row) const {
    const ManifestEntry& entry = task_->entry;
    const std::optional<int64_t>& first_row_id = entry.file.first_row_id;
    const int64_t rows = batch->num_rows();
    arrow::ArrayVector columns = batch->columns();
    for (size_t i = 0; i < fields_.size(); ++i) {
      if (fields_[i].id == reserved::kPosition) {
        columns[i] = fill_numbers(nullptr, rows, first_row, 1);
      } else if (fields_[i].id == page_marks().id) {
        columns[i] = marks_from(first_row, rows);
      } else if (fields_[i].id == reserved::kRowId && first_row_id) {
        columns[i] = fill_numbers(columns[i].get(), rows, *first_row_id + first_row, 1);
      } else if (fields_[i].id == reserved::kLastUpdated && first_row_id) {
        columns[i] = fill_numbers(columns[i].get(), rows, entry.sequence_number, 0);
      }
    }
    return arrow::RecordBatch::Make(batch->schema(), rows, std::move(columns));
  }

  std::vector<uint8_t> rows_to_keep(const Batch& batch, int64_t first_row) const {
    std::vector<uint8_t> keep(batch->num_rows(), 1);
    if (!read_.filter_is_hint) clear_failing_rows(task_->residual, batch, fields_, keep);
    if (deletes_) shared_.deletes.clear_deleted(*deletes_, batch, fields_, first_row, keep);
    if (deleted_by_) {
      std::vector<uint8_t> survives = keep;
      shared_.later_deletes.clear_deleted(*deleted_by_, batch, fields_, first_row, survives);
      std::ranges::transform(keep, survives, keep.begin(), std::bit_xor());
    }
    return keep;
  }

  Batch finish(const Batch& batch, int64_t first_row) const {
    if (batch->num_rows() == 0) return nullptr;
    Batch kept =
        request_.keeps_compact ? output_.apply_keeping_compact(batch) : output_.apply(batch);
    if (deletes_ || deleted_by_ || (!read_.filter_is_hint && !task_->residual.is_true())) {
      const std::vector<uint8_t> keep = rows_to_keep(batch, first_row);
      if (std::memchr(keep.data(), 1, keep.size()) == nullptr) return nullptr;
      kept = keep_rows(kept, keep);
    }
    if (request_.keeps_compact && !read_.keeps_compact) kept = looked_up(kept);
    return read_.then ? read_.then(task_, kept) : kept;
  }

  Batch looked_up(const Batch& batch) const {
    arrow::ArrayVector columns = batch->columns();
    std::ranges::transform(columns, columns.begin(), expanded);
    return arrow::RecordBatch::Make(output_.schema(), batch->num_rows(), std::move(columns));
  }

  SharedRead& shared_;
  const TaskRead& read_;
  TaskPtr task_;
  StoredFile file_;
  Fields fields_;  // The columns asked for, and those that the filter and the deletes need.
  ReadRequest request_;
  std::optional<Projection> stored_;
  Projection output_;
  std::optional<DeleteCache::Deletes> deletes_;
  std::optional<DeleteCache::Deletes> deleted_by_;
  int64_t segment_bytes_ = 0;
};

// A large file is split by its recorded sizes, so that planning never waits for a footer.
// Whichever split runs first opens it.
class SplitTask {
 public:
  SplitTask(std::shared_ptr<SharedRead> shared, TaskPtr task)
      : shared_(std::move(shared)), task_(std::move(task)) {}

  size_t splits() const {
    constexpr int64_t kSplitBytes = 4 << 20;
    constexpr int64_t kSplitRows = 128 << 10;
    const DataFile& file = task_->entry.file;
    return std::clamp<int64_t>(
        std::max(file.size_bytes / kSplitBytes, file.record_count / kSplitRows), 1, 1024);
  }

  BatchSource read(size_t split, const Reserve& reserve) {
    return opened().read(split, splits(), reserve);
  }

 private:
  // A failure is kept, since each split would otherwise wait for retries of its own.
  const OpenTask& opened() {
    const std::lock_guard lock(mutex_);
    if (failure_) std::rethrow_exception(failure_);
    try {
      return open_ ? *open_ : open_.emplace(*shared_, task_);
    } catch (...) {
      failure_ = std::current_exception();
      throw;
    }
  }

  std::shared_ptr<SharedRead> shared_;
  TaskPtr task_;
  std::mutex mutex_;
  std::optional<OpenTask> open_;
  std::exception_ptr failure_;
};

struct Split {
  std::shared_ptr<SplitTask> task;  // Null after the last.
  size_t number = 0;
};

std::function<Split()> splits_of(const std::shared_ptr<SharedRead>& shared, TaskSource tasks) {
  return [shared, tasks = std::move(tasks), next = Split()]() mutable -> Split {
    shared->read.context.runtime->check_interrupt();
    if (!next.task) {
      TaskPtr task = tasks();
      if (!task) return {};
      next = {std::make_shared<SplitTask>(shared, std::move(task))};
    }
    const size_t number = next.number++;
    return {next.number == next.task->splits() ? std::move(next.task) : next.task, number};
  };
}

BatchSource read_ahead(const std::shared_ptr<SharedRead>& shared, TaskSource tasks) {
  auto next_job = [splits = splits_of(shared, std::move(tasks))]() -> Stream::Job {
    const Split split = splits();
    if (!split.task) return {};
    return [split](const Stream::Emit& emit) {
      const BatchSource rows =
          split.task->read(split.number, [&](int64_t bytes) { emit.reserve(bytes); });
      while (const Batch batch = rows()) emit(batch, bytes_of(batch) + sizeof(arrow::RecordBatch));
    };
  };
  const auto stream = std::make_shared<Stream>(std::move(next_job), *shared->read.context.runtime,
                                               StreamOptions{shared->threads});
  return [stream] { return stream->next(); };
}

// Opens its file on the thread that first asks it for rows.
BatchSource read_in_place(Split split, const std::shared_ptr<MemoryLedger>& ledger) {
  struct Reading {
    Reading(Split given, const std::shared_ptr<MemoryLedger>& ledger)
        : split(std::move(given)), memory(ledger, Share::kQuarter) {}

    Split split;
    Reservation memory;
    BatchSource rows;
  };
  return [reading = std::make_shared<Reading>(std::move(split), ledger)] {
    auto& [own, memory, rows] = *reading;
    if (!rows)
      rows = own.task->read(own.number, [&memory](int64_t bytes) { memory.resize(bytes); });
    return rows();
  };
}

// Readers in place cannot wait for each other's memory, since one may wait for another's rows.
bool can_all_decode_at_once(const TaskRead& read, int readers) {
  constexpr int64_t kBytesForEachLeaf = 2 << 20;  // A page and a dictionary.
  int64_t leaves = 0;
  walk(read.columns, [&](const FieldPath& path) { leaves += !path.back()->type.is_nested(); });
  return leaves * kBytesForEachLeaf * readers <=
         Reservation(read.context.runtime->memory, Share::kQuarter).limit();
}

}  // namespace

BatchSource read_tasks(TaskRead read, TaskSource tasks) {
  return read_ahead(std::make_shared<SharedRead>(std::move(read)), std::move(tasks));
}

SplitSource read_splits(TaskRead read, TaskSource tasks, int readers) {
  const auto shared = std::make_shared<SharedRead>(std::move(read));
  if (readers < shared->threads || !can_all_decode_at_once(shared->read, readers))
    return split_for_each_batch(read_ahead(shared, std::move(tasks)));
  return [splits = splits_of(shared, std::move(tasks)),
          ledger = shared->read.context.runtime->memory]() -> BatchSource {
    Split split = splits();
    return split.task ? read_in_place(std::move(split), ledger) : BatchSource();
  };
}

SplitSource split_for_each_batch(BatchSource rows) {
  return [rows = std::move(rows)] {
    const Batch batch = rows();
    return batch ? each_batch_of({batch}) : BatchSource();
  };
}

std::optional<int64_t> known_row_count(const FileTask& task) {
  const int64_t rows = task.entry.file.record_count;
  const bool known =
      rows >= 0 && task.deletes.empty() && !task.deleted_by && task.residual.is_true();
  return known ? std::optional(rows) : std::nullopt;
}

int64_t count_task_rows(TaskRead read, TaskSource tasks) {
  int64_t known = 0;
  const auto next_unknown = [&] {
    TaskPtr task = tasks();
    for (; task && known_row_count(*task); task = tasks()) known += *known_row_count(*task);
    return task;
  };
  read.columns.clear();
  const int64_t counted = count_rows(read_tasks(std::move(read), next_unknown));
  return known + counted;
}

TaskSource with_residual(TaskSource tasks, Predicate residual) {
  return [tasks = std::move(tasks), residual = std::move(residual)]() -> TaskPtr {
    const TaskPtr task = tasks();
    if (!task) return nullptr;
    return std::make_shared<FileTask>(task->entry, task->deletes, residual, task->deleted_by,
                                      task->counted_columns);
  };
}

Fields metadata_columns(const TableMetadata& table) {
  return {reserved::file(),    reserved::position(),
          reserved::spec_id(), reserved::partition(Type::struct_of(table.all_partition_fields())),
          reserved::row_id(),  reserved::last_updated()};
}

Predicate without_metadata_columns(const Predicate& filter) {
  return residual(filter, [](const Condition& condition) {
    return condition.field_id >= reserved::kLowestId ? Match::kAll : Match::kSome;
  });
}

}  // namespace nunatak
