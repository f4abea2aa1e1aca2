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

// How many of the rows come before the place.
int64_t rows_before(const Batch& batch, Place end) {
  const auto all = std::views::iota(int64_t{0}, batch->num_rows());
  return std::ranges::lower_bound(all, end, {}, places_in(batch)) - all.begin();
}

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

}  // namespace

Fields with_places(Fields fields) {
  fields.push_back({reserved::kLowestId + 2, "place:sequence_number", TypeId::kLong, true});
  fields.push_back({reserved::kLowestId + 3, "place:row", TypeId::kLong, true});
  return fields;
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
  const Fields added = with_places({});
  for (std::vector<int64_t>* values : {&sequence_numbers_, &rows_}) {
    const int64_t count = std::ssize(*values);
    all = unwrap(all->AddColumn(all->num_columns(), to_arrow(added[values == &rows_]),
                                std::make_shared<arrow::Int64Array>(
                                    count, arrow::Buffer::FromVector(std::exchange(*values, {})))));
  }
  return all;
}

const Batch& PlaceCursor::ahead() {
  while (source_ && (!batch_ || batch_->num_rows() == 0)) {
    batch_ = source_();
    if (!batch_) source_ = nullptr;
  }
  return batch_;
}

Batch PlaceCursor::take(int64_t max_rows) {
  check_invariant(ahead() != nullptr, "each place has its row", "an update");
  const int64_t count = std::min(max_rows, batch_->num_rows());
  return std::exchange(batch_, batch_->Slice(count))->Slice(0, count);
}

BatchSource PlaceCursor::before(FilePlace file, int64_t position) {
  return [this, end = Place(file.sequence_number, file.number << kPositionBits | position)] {
    const int64_t count = ahead() ? rows_before(batch_, end) : 0;
    return count > 0 ? take(count) : nullptr;
  };
}

void add_positions(const Batch& placed, PositionSet& positions) {
  const auto place_of = places_in(placed);
  for (int64_t row = 0; row < placed->num_rows(); ++row)
    positions.add(place_of(row).second & ((int64_t{1} << kPositionBits) - 1));
}

Batch rows_by_position(const Batch& batch, const PositionSet& listed, bool keeps_listed,
                       std::optional<FilePlace> file) {
  const int last = batch->num_columns() - 1;
  const auto* positions = batch->column_data(last)->GetValues<int64_t>(1);
  const int64_t first = positions[0];
  std::vector<uint8_t> unlisted(positions[batch->num_rows() - 1] - first + 1, 1);
  listed.clear_in(unlisted, first);
  std::vector<uint8_t> keep(batch->num_rows());
  for (size_t row = 0; row < keep.size(); ++row)
    keep[row] = unlisted[positions[row] - first] ^ static_cast<uint8_t>(keeps_listed);
  Batch kept = keep_rows(unwrap(batch->RemoveColumn(last)), keep);
  if (!file) return kept;
  PlaceBuilder places;
  for (size_t row = 0; row < keep.size(); ++row) {
    if (keep[row] != 0) places.add(*file, positions[row]);
  }
  return places.after(kept);
}

BatchSource merged_by_place(BatchSource first, BatchSource second, const Runtime& runtime) {
  auto next_job = [a = PlaceCursor(std::move(first)),
                   b = PlaceCursor(std::move(second))]() mutable -> Stream::Job {
    Place end(INT64_MAX, INT64_MAX);
    for (const Batch& batch : {a.ahead(), b.ahead()}) {
      if (!batch) continue;
      const auto [file, row] = places_in(batch)(batch->num_rows() - 1);
      end = std::min(end, {file, row + 1});
    }
    const auto part_of = [&](PlaceCursor& rows) {
      return rows.ahead() ? rows.take(rows_before(rows.ahead(), end)) : nullptr;
    };
    const std::pair parts(part_of(a), part_of(b));
    if (!parts.first && !parts.second) return {};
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

PlacedRows sorted_by_place(const BatchSource& changed, const Runtime& runtime) {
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
  return {std::move(updated), [inserted, rows = inserted->read()] { return rows(); }};
}

}  // namespace nunatak
