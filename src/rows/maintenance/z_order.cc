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

// Finds how many of a sorted sample lie below a key, mostly by eight bytes alone: those after the
// start that all values of the sample share.
class Ranks {
 public:
  explicit Ranks(Sample sample) : sample_(std::move(sample)), heads_(2 * kSampleSize, UINT64_MAX) {
    const auto is_null = [](const std::string& key) { return key.size() == 1; };
    if (const auto first = std::ranges::find_if_not(sample_, is_null); first != sample_.end())
      shared_.assign(first->begin(), std::ranges::mismatch(*first, sample_.back()).in1);
    std::ranges::transform(sample_, heads_.begin(), [&](const auto& key) { return head_of(key); });
  }

  size_t size() const { return sample_.size(); }

  // Several keys are sought at once, since each step of one search waits for the last.
  std::vector<uint16_t> below(const RowKeys& keys) const {
    constexpr int kAtOnce = 16;
    std::vector<uint16_t> ranks(keys.size());
    for (int64_t first = 0; first < keys.size(); first += kAtOnce) {
      const int64_t count = std::min<int64_t>(kAtOnce, keys.size() - first);
      std::array<uint64_t, kAtOnce> heads{};
      std::array<size_t, kAtOnce> found{};
      for (int i = 0; i < count; ++i) heads[i] = head_of(keys[first + i]);
      for (size_t step = kSampleSize; step > 0; step /= 2) {
        for (int i = 0; i < kAtOnce; ++i)
          found[i] += step & (0 - size_t{heads_[found[i] + step - 1] < heads[i]});
      }
      for (int i = 0; i < count; ++i) {
        const std::string_view key = keys[first + i];
        auto at = sample_.begin() + static_cast<ptrdiff_t>(found[i]);
        if (heads_[found[i]] == heads[i] && at != sample_.end() && *at < key)
          at = std::lower_bound(at, sample_.end(), key);
        ranks[first + i] = at - sample_.begin();
      }
    }
    return ranks;
  }

 private:
  uint64_t head_of(std::string_view key) const {
    if (!key.starts_with(shared_)) return key < shared_ ? 0 : UINT64_MAX;
    uint64_t head = 0;
    const size_t count = std::min(key.size() - shared_.size(), sizeof head);
    for (size_t i = 0; i < count; ++i)
      head |= uint64_t{static_cast<uint8_t>(key[shared_.size() + i])} << (56 - 8 * i);
    return head;
  }

  Sample sample_;
  std::string shared_;
  std::vector<uint64_t> heads_;
};

using Axes = std::vector<std::vector<uint16_t>>;  // For each column, a rank for each row.

// Turns and mirrors each cell's quarter as Hilbert's curve does (Skilling, 2004), after which the
// bits interleave as those of a z-order.
void turn_to_hilbert(Axes& axes, int bits) {
  std::vector<uint16_t>& first = axes[0];
  for (unsigned bit = 1U << (bits - 1); bit > 1; bit /= 2) {
    for (std::vector<uint16_t>& axis : axes) {
      for (size_t row = 0; row < first.size(); ++row) {
        const bool is_set = (axis[row] & bit) != 0;
        const unsigned swapped = is_set ? 0 : (first[row] ^ axis[row]) & (bit - 1);
        first[row] ^= is_set ? bit - 1 : swapped;
        axis[row] ^= swapped;
      }
    }
  }
  for (size_t row = 0; row < first.size(); ++row) {
    for (size_t i = 1; i < axes.size(); ++i) axes[i][row] ^= axes[i - 1][row];
    unsigned flips = axes.back()[row] >> 1;
    for (int shift = 1; shift < kRankBits; shift *= 2) flips ^= flips >> shift;
    for (std::vector<uint16_t>& axis : axes) axis[row] ^= flips;
  }
}

}  // namespace

Ordering curve_ordering(Curve curve, const std::vector<int>& ids, const Fields& sampled,
                        const BatchSource& rows) {
  const int bits = std::clamp(63 / static_cast<int>(ids.size()), 1, kRankBits);
  std::vector<Ranks> ranks;
  for (Sample& sample : draw_samples(ids, sampled, rows)) ranks.emplace_back(std::move(sample));
  std::vector<int64_t> spread(size_t{1} << bits);  // Each number, with room between its bits.
  for (size_t number = 1; number < spread.size(); ++number)
    spread[number] = spread[number / 2] << ids.size() | static_cast<int64_t>(number % 2);
  return {0, [=](const Batch& batch, const Fields& fields) {
            Axes axes;
            for (size_t column = 0; column < ids.size(); ++column) {
              axes.push_back(ranks[column].below(keys_of(batch, fields, ids[column])));
              const auto cells = static_cast<uint32_t>(ranks[column].size() + 1);
              for (uint16_t& rank : axes.back()) rank = (uint32_t{rank} << bits) / cells;
            }
            if (curve == Curve::kHilbert) turn_to_hilbert(axes, bits);
            std::vector<int64_t> places(batch->num_rows());
            for (const std::vector<uint16_t>& axis : axes) {
              for (size_t row = 0; row < places.size(); ++row)
                places[row] = places[row] << 1 | spread[axis[row]];
            }
            const auto array =
                std::make_shared<arrow::Int64Array>(batch->num_rows(), arrow::Buffer::Wrap(places));
            return RowKeys({{array}}, batch->num_rows());
          }};
}

}  // namespace nunatak
