#include "rows/spill/run_merge.h"

#include <algorithm>
#include <ranges>

namespace nunatak {

RunMerge::RunMerge(std::vector<BatchSource> runs, KeysOf keys_of) : keys_of_(std::move(keys_of)) {
  for (BatchSource& run : runs) advance(cursors_.emplace_back(std::move(run)));
}

std::string RunMerge::key_at(const Batch& batch, int64_t row) const {
  return std::string(keys_of_(batch->Slice(row, 1))[0]);
}

void RunMerge::advance(Cursor& cursor) const {
  cursor.batch = cursor.rest();
  cursor.at = 0;
  if (cursor.batch) cursor.last_key = key_at(cursor.batch, cursor.batch->num_rows() - 1);
}

void RunMerge::take_up_to(Cursor& cursor, const std::string& bound, bool takes_equal) const {
  const auto rows = std::views::iota(cursor.at, cursor.batch->num_rows());
  const auto is_taken = [&](int64_t row) {
    const int order = key_at(cursor.batch, row).compare(bound);
    return order < 0 || (order == 0 && takes_equal);
  };
  if (!is_taken(cursor.at)) return;
  const int64_t count = std::ranges::partition_point(rows, is_taken) - rows.begin();
  cursor.taken.push_back(cursor.batch->Slice(cursor.at, count));
  cursor.at += count;
}

RunMerge::Stretch RunMerge::next(int64_t bytes) {
  std::erase_if(cursors_, [](const Cursor& cursor) { return !cursor.batch; });
  // No row that is yet to be read lies below the lowest last key.
  Cursor* bounding = nullptr;
  std::string bound;
  auto unended = std::views::filter([](const Cursor& cursor) { return cursor.batch != nullptr; });
  for (bytes = std::max<int64_t>(bytes, 1); bytes > 0;) {
    auto left = cursors_ | unended;
    if (left.empty()) break;
    bounding = &*std::ranges::min_element(left, {}, &Cursor::last_key);
    bound = std::move(bounding->last_key);
    bounding->taken.push_back(bounding->batch->Slice(bounding->at));
    bytes -= static_cast<int64_t>(bytes_of(bounding->batch));
    advance(*bounding);
  }
  Stretch stretch;
  for (Cursor& cursor : cursors_) {
    if (cursor.batch && &cursor != bounding) take_up_to(cursor, bound, &cursor < bounding);
    stretch.runs += !cursor.taken.empty();
    std::ranges::move(cursor.taken, std::back_inserter(stretch.batches));
    cursor.taken.clear();
  }
  return stretch;
}

}  // namespace nunatak
