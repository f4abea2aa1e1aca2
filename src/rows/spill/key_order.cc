// A radix sort from the front of the keys, eight bytes at a time. No key is the start of another.

#include "rows/spill/key_order.h"

#include <numeric>

#include "kernel/base/parallel.h"

namespace nunatak {
namespace {

constexpr int kSliceBits = 15;
constexpr int kDigitBits = 11;
constexpr size_t kFewItems = 48;
constexpr size_t kItemsWorthAThread = 32 << 10;
constexpr size_t kMaxRadixBytes = 64;  // Keys that agree for longer are compared.

struct [[gnu::packed]] Item {
  uint64_t word;
  int32_t row;
};
using Items = std::span<Item>;

class KeySorter {
 public:
  KeySorter(const Batch& batch, const KeysOf& keys_of, const Runtime& runtime)
      : runtime_(runtime),
        keys_(((batch->num_rows() - 1) >> kSliceBits) + 1),
        space_(unwrap(arrow::AllocateBuffer(2 * batch->num_rows() * int64_t{sizeof(Item)}))),
        items_(space_->mutable_data_as<Item>(), batch->num_rows()) {
    parallel_for(runtime, keys_.size(), [&](size_t i) {
      const auto first = static_cast<int32_t>(i << kSliceBits);
      const RowKeys& keys = keys_[i].emplace(keys_of(batch->Slice(first, 1 << kSliceBits)));
      for (int32_t row = 0; row < keys.size(); ++row)
        items_[first + row] = {word_of(keys[row], 0), first + row};
    });
  }

  std::vector<int32_t> order() {
    sort(items_, 0);
    std::vector<int32_t> rows(items_.size());
    std::ranges::transform(items_, rows.begin(), [](const Item& item) { return item.row; });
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

  std::string_view key_at(int32_t row) const {
    return (*keys_[row >> kSliceBits])[row & ((1 << kSliceBits) - 1)];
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
  std::vector<std::optional<RowKeys>> keys_;  // Of each slice.
  std::unique_ptr<arrow::Buffer> space_;      // The items, and as many spare.
  Items items_;
};

}  // namespace

std::vector<int32_t> order_by_keys(const Batch& batch, const KeysOf& keys_of,
                                   const Runtime& runtime) {
  if (batch->num_rows() == 0) return {};
  return KeySorter(batch, keys_of, runtime).order();
}

}  // namespace nunatak
