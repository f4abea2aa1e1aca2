// A radix sort from the front of the keys, eight bytes at a time. No key is the start of another.

#include "rows/spill/key_order.h"

#include <arrow/array/concatenate.h>

#include <numeric>

#include "kernel/base/parallel.h"

namespace nunatak {
namespace {

constexpr int kSliceBits = 15;
constexpr uint32_t kSliceRows = 1 << kSliceBits;
constexpr size_t kMaxSlices = 1 << (32 - kSliceBits);
constexpr int kDigitBits = 11;
constexpr size_t kFewItems = 48;
constexpr size_t kItemsWorthAThread = 32 << 10;
constexpr size_t kMaxRadixBytes = 64;  // Keys that agree for longer are compared.

struct [[gnu::packed]] Item {
  uint64_t word;
  uint32_t row;  // Its slice, and its place in that.
};
using Items = std::span<Item>;

class KeySorter {
 public:
  KeySorter(const std::vector<Batch>& batches, const KeysOf& keys_of, const Runtime& runtime)
      : runtime_(runtime) {
    std::vector<Batch> slices;
    for (const Batch& batch : batches) {
      for (int64_t row = 0; row < batch->num_rows(); row += kSliceRows) {
        slices.push_back(batch->num_rows() > kSliceRows ? batch->Slice(row, kSliceRows) : batch);
        starts_.push_back(starts_.back() + static_cast<int32_t>(slices.back()->num_rows()));
      }
    }
    check_invariant(slices.size() <= kMaxSlices, "a sort takes few batches at once", "a sort");
    keys_.resize(slices.size());
    space_ = unwrap(arrow::AllocateBuffer(2 * int64_t{sizeof(Item)} * starts_.back()));
    items_ = Items(space_->mutable_data_as<Item>(), starts_.back());
    const int threads = items_.size() < kItemsWorthAThread ? 1 : runtime.threads();
    parallel_for(runtime, threads, slices.size(), [&](size_t i) {
      const RowKeys& keys = keys_[i].emplace(keys_of(slices[i]));
      for (uint32_t row = 0; row < keys.size(); ++row)
        items_[starts_[i] + row] = {word_of(keys[row], 0),
                                    static_cast<uint32_t>(i << kSliceBits) | row};
    });
  }

  std::vector<int32_t> order() {
    sort(items_, 0);
    std::vector<int32_t> rows(items_.size());
    std::ranges::transform(items_, rows.begin(), [&](const Item& item) {
      return starts_[item.row >> kSliceBits] + item.row % kSliceRows;
    });
    return rows;
  }

 private:
  static uint64_t word_of(std::string_view key, size_t offset) {
    uint64_t word = 0;
    if (offset + sizeof word <= key.size()) {
      std::memcpy(&word, &key[offset], sizeof word);
    } else {
      for (size_t i = offset; i < key.size(); ++i)
        word |= uint64_t{static_cast<uint8_t>(key[i])} << 8 * (i - offset);
    }
    return __builtin_bswap64(word);
  }

  std::string_view key_at(uint32_t row) const {
    return (*keys_[row >> kSliceBits])[row % kSliceRows];
  }

  // The items' keys agree before `offset`, and their words are the bytes from there on.
  void sort(Items items, size_t offset) {
    while (items.size() > kFewItems && offset < kMaxRadixBytes) {
      uint64_t differing = 0;
      for (const Item& item : items) differing |= item.word ^ items[0].word;
      if (differing != 0) return distribute(items, offset, std::bit_width(differing));
      offset += sizeof(uint64_t);
      if (offset >= key_at(items[0].row).size()) return;
      for (Item& item : items) item.word = word_of(key_at(item.row), offset);
    }
    std::ranges::sort(items, [&](const Item& a, const Item& b) {
      if (a.word != b.word) return a.word < b.word;
      const int order = key_at(a.row).compare(key_at(b.row));
      return order != 0 ? order < 0 : a.row < b.row;
    });
  }

  // By the highest of their words' last `bits`, above which they agree.
  void distribute(Items items, size_t offset, int bits) {
    const int digit_bits =
        std::min({kDigitBits, bits, static_cast<int>(std::bit_width(items.size()))});
    const auto digit_of = [shift = bits - digit_bits, mask = (1U << digit_bits) - 1](
                              const Item& item) { return item.word >> shift & mask; };
    std::vector<uint32_t> ends(size_t{1} << digit_bits);
    for (const Item& item : items) ++ends[digit_of(item)];
    std::exclusive_scan(ends.begin(), ends.end(), ends.begin(), 0U);
    Item* const spare = items.data() + items_.size();
    for (const Item& item : items) spare[ends[digit_of(item)]++] = item;
    const auto finish = [&](size_t digit) {
      const size_t begin = digit == 0 ? 0 : ends[digit - 1];
      std::copy(spare + begin, spare + ends[digit], items.data() + begin);
      if (ends[digit] - begin > 1) sort(items.subspan(begin, ends[digit] - begin), offset);
    };
    if (items.size() >= kItemsWorthAThread && runtime_.pool->has_free_core())
      return parallel_for(runtime_, ends.size(), finish);
    for (size_t digit = 0; digit < ends.size(); ++digit) finish(digit);
  }

  const Runtime& runtime_;
  std::vector<int32_t> starts_{0};            // Of each slice.
  std::vector<std::optional<RowKeys>> keys_;  // Likewise.
  std::unique_ptr<arrow::Buffer> space_;      // The items, and as many spare.
  Items items_;
};

}  // namespace

std::vector<int32_t> order_by_keys(const std::vector<Batch>& batches, const KeysOf& keys_of,
                                   const Runtime& runtime) {
  return KeySorter(batches, keys_of, runtime).order();
}

std::vector<Batch> sorted_in_memory(std::vector<Batch> batches, const KeysOf& keys_of,
                                    const Runtime& runtime) {
  const std::vector<int32_t> order = order_by_keys(batches, keys_of, runtime);
  if (std::ranges::is_sorted(order)) return batches;
  const std::shared_ptr<arrow::Schema> schema = batches[0]->schema();
  std::vector<arrow::ArrayVector> parts(schema->num_fields());
  for (const Batch& batch : std::exchange(batches, {})) {
    for (int i = 0; i < batch->num_columns(); ++i) parts[i].push_back(batch->column(i));
  }
  // A column at a time stays in the processor's cache, and the rows are not held twice.
  arrow::ArrayDataVector columns(parts.size());
  parallel_for(runtime, parts.size(), [&](size_t i) {
    const ArrayPtr all = parts[i].size() == 1 ? parts[i][0] : unwrap(arrow::Concatenate(parts[i]));
    parts[i].clear();
    columns[i] = take_values(all->data(), order);
  });
  return {arrow::RecordBatch::Make(schema, std::ssize(order), std::move(columns))};
}

}  // namespace nunatak
