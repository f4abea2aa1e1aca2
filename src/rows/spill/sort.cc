#include "rows/spill/sort.h"

#include <algorithm>
#include <deque>
#include <ranges>

#include "rows/spill/spool.h"

namespace nunatak {
namespace {

constexpr size_t kMaxRunsToMerge = 16;

std::vector<int32_t> order_of(const RowKeys& keys) {
  struct Item {
    __uint128_t head;  // The first bytes of the key, which settle most comparisons.
    int32_t row;
  };
  std::vector<Item> items(keys.size());
  for (int32_t row = 0; row < keys.size(); ++row) {
    std::array<char, sizeof(Item::head)> head{};
    std::ranges::copy(keys[row].substr(0, head.size()), head.rbegin());
    items[row] = {std::bit_cast<__uint128_t>(head), row};
  }
  std::ranges::sort(items, [&](const Item& a, const Item& b) {
    if (a.head != b.head) return a.head < b.head;
    const int order = keys[a.row].compare(keys[b.row]);
    return order != 0 ? order < 0 : a.row < b.row;
  });
  std::vector<int32_t> rows(items.size());
  std::ranges::transform(items, rows.begin(), &Item::row);
  return rows;
}

class Sorter : public std::enable_shared_from_this<Sorter> {
 public:
  Sorter(KeysOf keys_of, const Runtime& runtime)
      : keys_of_(std::move(keys_of)), memory_(runtime.memory, Share::kHalf), runtime_(runtime) {}

  BatchSource sort(const BatchSource& rows) {
    constexpr int64_t kSortBytesPerRow = 16;
    constexpr int64_t kMaxRunBytes = 1 << 30;  // Its strings must fit 32-bit offsets.
    constexpr int kCopies = 3;                 // A run is copied once, and has keys.
    std::vector<Batch> held;
    int64_t bytes = 0;
    while (Batch batch = rows()) {
      if (batch->num_rows() == 0) continue;
      bytes += bytes_of(batch) + kSortBytesPerRow * batch->num_rows();
      held.push_back(std::move(batch));
      if (bytes < kMaxRunBytes && memory_.try_resize(std::max(kCopies * bytes, memory_.bytes())))
        continue;
      spill(in_memory(std::exchange(held, {})));
      bytes = 0;
    }
    if (runs_.empty())
      return [self = shared_from_this(), sorted = in_memory(std::move(held))] { return sorted(); };
    spill(in_memory(std::move(held)));
    while (runs_.size() > kMaxRunsToMerge) spill(merge_oldest());
    return merge_oldest();
  }

 private:
  struct Cursor {
    BatchSource rest;
    Batch batch;
    std::optional<RowKeys> keys;
    int64_t at = 0;
  };

  BatchSource in_memory(std::vector<Batch> batches) const {
    if (batches.empty()) return each_batch_of({});
    const Batch all = concatenate(std::move(batches));
    // A merge holds a batch of each run, and copies them.
    const int64_t step = rows_within(all, memory_.limit() / 3 / kMaxRunsToMerge);
    return [all, step, order = order_of(keys_of_(all)), at = int64_t{0}]() mutable -> Batch {
      if (at == all->num_rows()) return nullptr;
      const auto first = order.begin() + at;
      at = std::min(at + step, all->num_rows());
      return take_rows(all, {first, order.begin() + at});
    };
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

  BatchSource merge_oldest() {
    std::vector<Cursor> cursors;
    for (; !runs_.empty() && cursors.size() < kMaxRunsToMerge; runs_.pop_front()) {
      cursors.push_back({file_.drain(std::move(runs_.front()))});
    }
    return chain([self = shared_from_this(), cursors = std::move(cursors)]() mutable {
      std::vector<Batch> slices = self->take_lowest(cursors);
      return slices.empty() ? BatchSource() : self->in_memory(std::move(slices));
    });
  }

  KeysOf keys_of_;
  Reservation memory_;
  const Runtime& runtime_;
  SpillFile file_;
  std::deque<std::vector<SpillFile::Place>> runs_;
};

}  // namespace

BatchSource sort_rows(const BatchSource& rows, const KeysOf& keys_of, const Runtime& runtime) {
  return std::make_shared<Sorter>(keys_of, runtime)->sort(rows);
}

}  // namespace nunatak
