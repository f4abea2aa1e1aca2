#include "rows/maintenance/z_order.h"

#include <random>

namespace nunatak {
namespace {

constexpr int kRankBits = 12;
constexpr size_t kSampleSize = 1 << kRankBits;

using Sample = std::vector<std::string>;

RowKeys keys_of(const Batch& batch, const Fields& fields, int id) {
  return {key_columns(batch, fields, {id}), batch->num_rows()};
}

std::vector<Sample> draw_samples(const std::vector<int>& ids, const Fields& fields,
                                 const BatchSource& rows) {
  std::vector<Sample> samples(ids.size());
  std::mt19937_64
      chance;  // NOLINT(bugprone-random-generator-seed): the same rows sort the same way.
  uint64_t seen = 0;
  while (const Batch batch = rows()) {
    std::vector<int32_t> picked;
    std::vector<size_t> slots;
    for (int32_t row = 0; row < batch->num_rows(); ++row, ++seen) {
      const size_t slot = seen < kSampleSize ? seen : chance() % (seen + 1);
      if (slot >= kSampleSize) continue;
      picked.push_back(row);
      slots.push_back(slot);
    }
    const Batch few = take_rows(batch, picked);
    for (size_t column = 0; column < ids.size(); ++column) {
      const RowKeys keys = keys_of(few, fields, ids[column]);
      samples[column].resize(std::min<size_t>(seen, kSampleSize));
      for (size_t i = 0; i < slots.size(); ++i)
        samples[column][slots[i]] = keys[static_cast<int64_t>(i)];
    }
  }
  for (Sample& sample : samples) std::ranges::sort(sample);
  return samples;
}

}  // namespace

Ordering z_ordering(const std::vector<int>& ids, const Fields& sampled, const BatchSource& rows) {
  const int bits = std::clamp(63 / static_cast<int>(ids.size()), 1, kRankBits);
  return {0, [ids, bits, samples = draw_samples(ids, sampled, rows)](const Batch& batch,
                                                                     const Fields& fields) {
            std::vector<int64_t> places(batch->num_rows());
            for (size_t column = 0; column < ids.size(); ++column) {
              const Sample& sample = samples[column];
              const RowKeys keys = keys_of(batch, fields, ids[column]);
              for (int64_t row = 0; row < keys.size(); ++row) {
                const size_t below =
                    std::lower_bound(sample.begin(), sample.end(), keys[row]) - sample.begin();
                const uint64_t rank = (below << bits) / (sample.size() + 1);
                for (int bit = 0; bit < bits; ++bit) {
                  places[row] |= static_cast<int64_t>(
                      (rank >> bit & 1) << (bit * ids.size() + ids.size() - 1 - column));
                }
              }
            }
            const auto array =
                std::make_shared<arrow::Int64Array>(batch->num_rows(), arrow::Buffer::Wrap(places));
            return RowKeys({{array}}, batch->num_rows());
          }};
}

}  // namespace nunatak
