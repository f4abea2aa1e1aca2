#include "rows/table/edits/row_places.h"

#include <numeric>
#include <ranges>

#include "kernel/base/parallel.h"
#include "kernel/types/reserved_fields.h"
#include "rows/arrow/arrow_types.h"
#include "rows/spill/sort.h"
#include "rows/spill/spool.h"

namespace nunatak {
namespace {

using Stream = OrderedStream<arrow::RecordBatch>;
using Place = std::pair<int64_t, int64_t>;

constexpr int kPositionBits = 40;
constexpr int64_t kNoPlace = -1;

auto places_in(const Batch& batch) {
  const int last = batch->num_columns() - 1;
  return [files = batch->column_data(last - 1)->GetValues<int64_t>(1),
          rows = batch->column_data(last)->GetValues<int64_t>(1)](int64_t row) {
    return Place(files[row], rows[row]);
  };
}

Batch without_places(const Batch& batch) {
  std::vector<int> others(batch->num_columns() - 2);
  std::iota(others.begin(), others.end(), 0);
  return unwrap(batch->SelectColumns(others));
}

RowKeys keys_of_places(const Batch& batch) {
  const int last = batch->num_columns() - 1;
  return {{{batch->column(last - 1)}, {batch->column(last)}}, batch->num_rows()};
}

struct Cursor {
  // Null at the end.
  const Batch& rows() {
    while (source && (!batch || batch->num_rows() == 0)) {
      batch = source();
      if (!batch) source = nullptr;
    }
    return batch;
  }

  Batch take_until(Place last) {
    const auto all = std::views::iota(int64_t{0}, batch->num_rows());
    const int64_t count = std::ranges::upper_bound(all, last, {}, places_in(batch)) - all.begin();
    return std::exchange(batch, batch->Slice(count))->Slice(0, count);
  }

  BatchSource source;
  Batch batch;
};

Batch interleaved(const Batch& a, const Batch& b) {
  if (!a || a->num_rows() == 0) return without_places(b);
  if (!b || b->num_rows() == 0) return without_places(a);
  const Batch both = concatenate({a, b});
  const auto split = static_cast<int32_t>(a->num_rows());
  std::vector<int32_t> order(both->num_rows());
  std::ranges::merge(std::views::iota(0, split),
                     std::views::iota(split, static_cast<int32_t>(order.size())), order.begin(), {},
                     places_in(both), places_in(both));
  return take_rows(without_places(both), order);
}

BatchSource merged(BatchSource first, BatchSource second, const Runtime& runtime) {
  auto next_job = [a = Cursor{std::move(first)},
                   b = Cursor{std::move(second)}]() mutable -> Stream::Job {
    const auto last_of = [](const Batch& batch) { return places_in(batch)(batch->num_rows() - 1); };
    std::pair parts(a.rows(), b.rows());
    if (!parts.first && !parts.second) return {};
    if (parts.first && parts.second) {
      const Place last = std::min(last_of(parts.first), last_of(parts.second));
      parts = {a.take_until(last), b.take_until(last)};
    } else {
      a.batch = b.batch = nullptr;
    }
    return [parts](const Stream::Emit& emit) {
      const Batch batch = interleaved(parts.first, parts.second);
      emit(batch, bytes_of(batch));
    };
  };
  const auto stream =
      std::make_shared<Stream>(std::move(next_job), runtime,
                               StreamOptions{.max_ahead_bytes = 2 * runtime.memory->batch_bytes()});
  return [stream] { return stream->next(); };
}

}  // namespace

Fields PlaceBuilder::fields() {
  return {{reserved::kLowestId + 2, "place:sequence_number", TypeId::kLong, true},
          {reserved::kLowestId + 3, "place:row", TypeId::kLong, true}};
}

void PlaceBuilder::add(FilePlace file, int64_t position) {
  if (file.number >> (63 - kPositionBits) != 0 || position >> kPositionBits != 0)
    fail(kUnsupported, "an update is past the limit of 8 million files, or of 10^12 rows in one");
  sequence_numbers_.push_back(file.sequence_number);
  rows_.push_back(file.number << kPositionBits | position);
}

void PlaceBuilder::add_new_row() {
  sequence_numbers_.push_back(0);
  rows_.push_back(kNoPlace);
}

Batch PlaceBuilder::after(const Batch& rows) {
  Batch all = rows;
  const Fields added = fields();
  for (std::vector<int64_t>* values : {&sequence_numbers_, &rows_}) {
    const int64_t count = std::ssize(*values);
    all = unwrap(all->AddColumn(all->num_columns(), to_arrow(added[values == &rows_]),
                                std::make_shared<arrow::Int64Array>(
                                    count, arrow::Buffer::FromVector(std::exchange(*values, {})))));
  }
  return all;
}

BatchSource in_their_places(const BatchSource& changed, const std::function<BatchSource()>& kept,
                            const Runtime& runtime) {
  const auto inserted = std::make_shared<Spool>(runtime);
  const auto only_updates = [&](const Batch& batch) {
    std::vector<uint8_t> is_update(batch->num_rows());
    const auto place_of = places_in(batch);
    for (int64_t row = 0; row < batch->num_rows(); ++row)
      is_update[row] = place_of(row).second != kNoPlace;
    if (std::ranges::count(is_update, 0) == 0) return batch;
    Batch updates = keep_rows(batch, is_update);
    for (uint8_t& flag : is_update) flag ^= 1;
    inserted->add(keep_rows(without_places(batch), is_update));
    return updates;
  };
  BatchSource updated = sort_rows(map_batches(changed, only_updates), keys_of_places, runtime);
  return followed_by(merged(kept(), std::move(updated), runtime), [inserted]() -> BatchSource {
    return [inserted, rows = inserted->read()] { return rows(); };
  });
}

}  // namespace nunatak
