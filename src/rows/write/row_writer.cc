#include "rows/write/row_writer.h"

#include <numeric>

#include "kernel/base/parallel.h"
#include "kernel/io/concurrency.h"
#include "rows/arrow/transform_column.h"
#include "rows/spill/partitioner.h"
#include "rows/spill/sort.h"

namespace nunatak {
namespace {

// Rows wait by partition. Whenever they fill their share of memory, the partitions with enough
// for a good row group are written and the others are spilled, so few files are open at once and
// a partition is not cut into small files.
class FanOut {
 public:
  FanOut(NewFiles& files, const FileRecipe& recipe, const PartitionSpec& spec, Ordering order)
      : files_(files),
        context_(files.context()),
        recipe_(recipe),
        fields_(recipe.batch_fields),
        spec_(spec),
        order_(std::move(order)),
        waiting_(context_.runtime->memory, Share::kQuarter) {}

  std::vector<DataFile> write(const BatchSource& rows) {
    const Working working(*context_.runtime->pool);
    if (spec_.is_unpartitioned()) {
      RollingWriter writer(files_, recipe_, spec_.id, std::vector<Value>(spec_.fields.size()));
      writer.write(sorted(rows), true);
      return writer.finish();
    }
    gather(rows);
    std::vector<std::vector<DataFile>> written(partitioner_.size());
    const std::vector<size_t> queue = largest_first();
    const auto finish = [&](size_t i) {
      write_waiting(queue[i], queue.size() == 1);
      written[queue[i]] = std::exchange(writers_[queue[i]], nullptr)->finish();
    };
    // More threads than cores need no more memory only while all rows fit in it.
    if (has_filled_memory_) {
      parallel_for(*context_.runtime, queue.size(), finish);
    } else {
      for_each_file(*context_.io, *context_.runtime, files_.table().location, queue.size(), finish);
    }
    std::vector<DataFile> all;
    for (auto& files : written) std::ranges::move(files, std::back_inserter(all));
    return all;
  }

 private:
  static constexpr size_t kMaxOpenFiles = 64;

  void gather(const BatchSource& rows) {
    using Stream = OrderedStream<SplitBatch>;
    const auto next_job = [&]() -> Stream::Job {
      const Batch batch = rows();
      if (!batch) return {};
      return [this, batch](const Stream::Emit& emit) {
        auto split = SplitBatch::of(batch, partition_columns(spec_, batch, fields_));
        emit(std::make_shared<SplitBatch>(std::move(split)), bytes_of(batch));
      };
    };
    Stream splits(next_job, *context_.runtime,
                  {.max_ahead_bytes = 4 * context_.runtime->memory->batch_bytes()});
    while (const auto split = splits.next()) {
      context_.runtime->check_interrupt();
      const size_t bytes = bytes_of(split->batch) + split->parts.size() * sizeof(SplitBatch::Part);
      partitioner_.add(std::move(*split));
      writers_.resize(partitioner_.size());
      if (waiting_.try_resize(waiting_.bytes() + bytes)) continue;
      free_memory();
      waiting_.resize(0);
    }
  }

  std::vector<size_t> largest_first() const {
    std::vector<size_t> partitions(partitioner_.size());
    std::iota(partitions.begin(), partitions.end(), 0);
    std::ranges::stable_sort(partitions, std::greater(), [&](size_t partition) {
      return partitioner_.waiting_bytes(partition);
    });
    return partitions;
  }

  void free_memory() {
    has_filled_memory_ = true;
    std::vector<size_t> queue = largest_first();
    // A sorted partition can be written only once it is whole.
    const auto is_ripe = [&](size_t partition) {
      return !order_.keys && partitioner_.waiting_bytes(partition) >= waiting_.limit() / 2;
    };
    const size_t ripe = std::min<size_t>(std::ranges::count_if(queue, is_ripe), kMaxOpenFiles);
    for (size_t i = 0; i < ripe; ++i) {
      std::erase(open_, queue[i]);
      open_.push_back(queue[i]);
    }
    for (; open_.size() > kMaxOpenFiles; open_.pop_front()) writers_[open_.front()]->close_file();
    parallel_for(*context_.runtime, queue.size(), [&](size_t i) {
      if (i >= ripe) return partitioner_.spill(queue[i]);
      write_waiting(queue[i], ripe == 1);
      writers_[queue[i]]->flush();
    });
  }

  void write_waiting(size_t partition, bool alone) {
    auto& writer = writers_[partition];
    if (!writer) {
      writer = std::make_unique<RollingWriter>(files_, recipe_, spec_.id,
                                               partitioner_.values(partition));
    }
    writer->write(sorted(partitioner_.take(partition)), alone);
  }

  BatchSource sorted(BatchSource rows) const {
    if (!order_.keys) return rows;
    const KeysOf keys_of = [this](const Batch& batch) { return order_.keys(batch, fields_); };
    return sort_rows(rows, keys_of, *context_.runtime);
  }

  NewFiles& files_;
  const Context& context_;
  const FileRecipe& recipe_;
  const Fields& fields_;
  const PartitionSpec& spec_;
  Ordering order_;
  Reservation waiting_;
  Partitioner partitioner_;
  bool has_filled_memory_ = false;
  std::vector<std::unique_ptr<RollingWriter>> writers_;  // By partition; null until it is written.
  std::deque<size_t> open_;                              // The least recently written first.
};

BatchSource as_stored(const Fields& fields, const FileRecipe& recipe, BatchSource rows) {
  return in_larger_batches(map_batches(in_usual_sizes(std::move(rows)),
                                       [stored = Projection::between(fields, recipe.batch_fields)](
                                           const Batch& batch) { return stored.apply(batch); }));
}

}  // namespace

Ordering Ordering::of(const SortOrder& order, int claimed_id) {
  // A sort order is advice, so one that we cannot follow is only not claimed.
  const bool is_unknown = std::ranges::any_of(order.fields, [](const SortField& field) {
    return field.transform.kind == Transform::Kind::kUnknown;
  });
  if (is_unknown || order.fields.empty()) return {};
  return {claimed_id, [order](const Batch& batch, const Fields& fields) {
            return RowKeys(sort_columns(order, batch, fields), batch->num_rows());
          }};
}

std::vector<DataFile> write_data(NewFiles& files, const Fields& fields, BatchSource rows,
                                 const std::optional<Ordering>& ordering) {
  const TableMetadata& table = files.table();
  const Ordering order =
      ordering.value_or(Ordering::of(table.sort_order(), table.default_sort_order_id));
  FileRecipe recipe(files, Content::kData, fields);
  recipe.blank.sort_order_id = order.claimed_id;
  return FanOut(files, recipe, table.spec(), order)
      .write(as_stored(fields, recipe, std::move(rows)));
}

std::vector<DataFile> write_equality_deletes(NewFiles& files, const PartitionSpec& spec,
                                             const Fields& fields, const std::vector<int>& key,
                                             BatchSource rows) {
  FileRecipe recipe(files, Content::kEqualityDeletes, fields);
  recipe.blank.equality_ids = key;
  return FanOut(files, recipe, spec, {}).write(as_stored(fields, recipe, std::move(rows)));
}

}  // namespace nunatak
