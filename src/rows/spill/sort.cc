#include "rows/spill/sort.h"

#include <arrow/array/concatenate.h>

#include <algorithm>
#include <deque>
#include <ranges>

#include "kernel/base/parallel.h"
#include "rows/spill/key_order.h"
#include "rows/spill/spool.h"

namespace nunatak {
namespace {

using Stream = OrderedStream<arrow::RecordBatch>;

// A column at a time, and each frees its parts, so that the rows are not held twice.
Batch joined(std::vector<Batch> batches, const Runtime& runtime) {
  if (batches.size() == 1) return batches[0];
  const std::shared_ptr<arrow::Schema> schema = batches[0]->schema();
  std::vector<arrow::ArrayVector> parts(schema->num_fields());
  int64_t rows = 0;
  for (const Batch& batch : std::exchange(batches, {})) {
    rows += batch->num_rows();
    for (int i = 0; i < batch->num_columns(); ++i) parts[i].push_back(batch->column(i));
  }
  arrow::ArrayVector columns(parts.size());
  parallel_for(runtime, parts.size(), [&](size_t i) {
    columns[i] = unwrap(arrow::Concatenate(std::exchange(parts[i], {})));
  });
  return arrow::RecordBatch::Make(schema, rows, std::move(columns));
}

class Sorter : public std::enable_shared_from_this<Sorter> {
 public:
  Sorter(KeysOf keys_of, const Runtime& runtime)
      : keys_of_(std::move(keys_of)), memory_(runtime.memory, Share::kHalf), runtime_(runtime) {}

  BatchSource sort(const BatchSource& rows) {
    constexpr int64_t kSortBytesPerRow = 32;
    constexpr int64_t kMaxRunBytes = 1 << 30;  // Its strings must fit 32-bit offsets.
    std::vector<Batch> held;
    int64_t bytes = 0;
    while (Batch batch = rows()) {
      if (batch->num_rows() == 0) continue;
      bytes += bytes_of(batch) + kSortBytesPerRow * batch->num_rows();
      held.push_back(std::move(batch));
      // Its keys, and the columns that are being joined, may take as much again.
      if (bytes < kMaxRunBytes && memory_.try_resize(std::max(2 * bytes, memory_.bytes())))
        continue;
      spill(in_memory(std::exchange(held, {})));
      bytes = 0;
    }
    if (runs_.empty())
      return [self = shared_from_this(), sorted = in_memory(std::move(held))] { return sorted(); };
    if (runs_.size() < most_runs()) return merge_oldest(in_memory(std::move(held)));
    spill(in_memory(std::move(held)));
    while (runs_.size() > most_runs()) spill(merge_oldest());
    return merge_oldest();
  }

 private:
  struct Cursor {
    BatchSource rest;
    Batch batch;
    std::optional<RowKeys> keys;
    int64_t at = 0;
  };

  // Of one merge. More spare a pass over the rows, as long as each gets batches of a fair size.
  size_t most_runs() const { return std::clamp<int64_t>(merge_bytes_ >> 20, 16, 256); }

  BatchSource in_memory(std::vector<Batch> batches) const {
    if (batches.empty()) return each_batch_of({});
    const Batch all = joined(std::move(batches), runtime_);
    const int64_t step = rows_within(all, merge_bytes_ / static_cast<int64_t>(most_runs()));
    const auto order =
        std::make_shared<std::vector<int32_t>>(order_by_keys(all, keys_of_, runtime_));
    const bool is_in_order = std::ranges::is_sorted(*order);
    auto next_job = [=, at = int64_t{0}]() mutable -> Stream::Job {
      const int64_t first = std::exchange(at, std::min(at + step, all->num_rows()));
      if (first == at) return {};
      return [=, end = at](const Stream::Emit& emit) {
        const Batch batch = is_in_order
                                ? all->Slice(first, end - first)
                                : take_rows(all, {order->begin() + first, order->begin() + end});
        emit(batch, bytes_of(batch));
      };
    };
    const auto stream = std::make_shared<Stream>(
        std::move(next_job), runtime_,
        StreamOptions{.max_ahead_bytes = 2 * runtime_.memory->batch_bytes()});
    return [stream] { return stream->next(); };
  }

  void spill(const BatchSource& sorted) {
    std::vector<SpillFile::Place> run;
    while (const Batch batch = sorted()) {
      runtime_.check_interrupt();
      run.push_back(file_.write(batch));
    }
    runs_.push_back(std::move(run));
  }

  // The rows up to the lowest last key among the cursors. No row that comes later is below them.
  std::vector<Batch> take_lowest(std::vector<Cursor>& cursors) const {
    for (Cursor& cursor : cursors) {
      if (cursor.batch && cursor.at < cursor.batch->num_rows()) continue;
      cursor.batch = cursor.rest();
      cursor.at = 0;
      if (cursor.batch) cursor.keys = keys_of_(cursor.batch);
    }
    std::erase_if(cursors, [](const Cursor& cursor) { return !cursor.batch; });
    if (cursors.empty()) return {};
    const auto last_key = [](const Cursor& c) { return (*c.keys)[c.keys->size() - 1]; };
    const std::string_view bound = last_key(*std::ranges::min_element(cursors, {}, last_key));
    std::vector<Batch> slices;
    for (Cursor& cursor : cursors) {
      const auto rows = std::views::iota(cursor.at, cursor.keys->size());
      const int64_t count = std::ranges::partition_point(
                                rows, [&](int64_t i) { return (*cursor.keys)[i] <= bound; }) -
                            rows.begin();
      if (count > 0) slices.push_back(cursor.batch->Slice(cursor.at, count));
      cursor.at += count;
    }
    return slices;
  }

  // The last rows need not be written out: they take half of the reservation at most.
  BatchSource merge_oldest(BatchSource last = {}) {
    std::vector<Cursor> cursors;
    for (; !runs_.empty() && cursors.size() < most_runs(); runs_.pop_front()) {
      cursors.push_back({file_.drain(std::move(runs_.front()))});
    }
    if (last) cursors.push_back({std::move(last)});
    return chain([self = shared_from_this(), cursors = std::move(cursors)]() mutable {
      std::vector<Batch> slices = self->take_lowest(cursors);
      return slices.empty() ? BatchSource() : self->in_memory(std::move(slices));
    });
  }

  KeysOf keys_of_;
  Reservation memory_;
  const int64_t merge_bytes_ = memory_.limit() / 3;  // A merge holds batches, and copies them.
  const Runtime& runtime_;
  SpillFile file_;
  std::deque<std::vector<SpillFile::Place>> runs_;
};

}  // namespace

BatchSource sort_rows(const BatchSource& rows, const KeysOf& keys_of, const Runtime& runtime) {
  return std::make_shared<Sorter>(keys_of, runtime)->sort(rows);
}

}  // namespace nunatak
