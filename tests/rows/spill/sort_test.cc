#include "rows/spill/sort.h"

#include <gtest/gtest.h>

#include <numeric>
#include <random>

namespace nunatak::test {
namespace {

ArrayPtr numbers(std::vector<int64_t> values) {
  const int64_t count = std::ssize(values);
  return std::make_shared<arrow::Int64Array>(count, arrow::Buffer::FromVector(std::move(values)));
}

// The budgets make runs that are merged in several passes, in one, or without spilling.
TEST(Sort, IsStableUnderAnyBudget) {
  constexpr int64_t kRows = 700'000;
  const auto schema =
      arrow::schema({arrow::field("key", arrow::int64()), arrow::field("row", arrow::int64())});
  const KeysOf keys_of = [](const Batch& batch) { return leading_keys(batch, 1); };
  for (const int64_t budget : {1 << 20, 32 << 20, 1 << 30}) {
    for (const uint64_t kinds : {1, 3, 1 << 30}) {
      std::mt19937_64 random(budget + kinds);
      std::vector<int64_t> keys(kRows);
      for (int64_t& key : keys) key = static_cast<int64_t>(random() % kinds);
      std::sort(keys.begin() + kRows / 2, keys.end());  // Runs that do not overlap, too.
      std::vector<int64_t> expected(kRows);
      std::iota(expected.begin(), expected.end(), 0);
      const Batch all = arrow::RecordBatch::Make(schema, kRows, {numbers(keys), numbers(expected)});
      std::ranges::stable_sort(expected, {}, [&](int64_t row) { return keys[row]; });
      std::vector<Batch> batches;
      for (int64_t row = 0; row < kRows; row += batches.back()->num_rows())
        batches.push_back(all->Slice(row, static_cast<int64_t>(random() % 4 * 3000)));

      Runtime runtime;
      runtime.memory = std::make_shared<MemoryLedger>(budget);
      std::vector<int64_t> found;
      for (const BatchSource rows = sort_rows(each_batch_of(batches), keys_of, runtime);
           const Batch batch = rows();) {
        std::copy_n(batch->column_data(1)->GetValues<int64_t>(1), batch->num_rows(),
                    std::back_inserter(found));
      }
      EXPECT_TRUE(found == expected) << budget << " bytes, " << kinds << " keys";
    }
  }
}

}  // namespace
}  // namespace nunatak::test
