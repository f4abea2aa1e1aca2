// The distinct values of a column chunk, numbered in the order that they came.
#pragma once

#include <string>
#include <vector>

#include "kernel/base/bytes.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace nunatak {

class Dictionary {
 public:
  // Up to `sparse_slots` its table is kept sparse, since each collision is a mispredicted branch.
  explicit Dictionary(size_t sparse_slots) : sparse_slots_(sparse_slots) {}

  uint32_t size() const { return size_; }
  const std::string& page() const { return page_; }  // In the plain encoding.

  size_t spare_bytes() const {
    return slots_.size() * sizeof(Slot) + page_.capacity() - page_.size();
  }

  // Floats are told apart by their bits, so that -0.0 and each NaN come back as they went in.
  template <typename Number>
  uint32_t index_of(Number number) {
    uint64_t key = 0;
    std::memcpy(&key, &number, sizeof number);
    Slot& slot = find(key, [](const Slot&) { return true; });
    if (slot.end != 0) [[likely]] {
      return slot.index;
    }
    append_little_endian(page_, number);
    return fill(slot, key);
  }

  // Eight bytes from the start of the value must be readable.
  uint32_t index_of(std::string_view value, bool has_length) {
    const size_t size = value.size();
    // The last byte of a key is the length of a value that the other bytes hold, or else 255.
    const bool is_short = size < 8;
    const uint64_t key =
        is_short ? (load_little_endian<uint64_t>(value.data()) & ((uint64_t{1} << 8 * size) - 1)) |
                       uint64_t{size} << 56
                 : XXH3_64bits(value.data(), size) >> 32 << 24 | (size & 0xFF'FFFF) | 0xFFULL << 56;
    Slot& slot = find(key, [&](const Slot& other) {
      return is_short || (size <= kLongest && is_same(page_.data() + other.end - size, value));
    });
    if (slot.end != 0) [[likely]] {
      return slot.index;
    }
    if (has_length) append_little_endian(page_, static_cast<uint32_t>(size));
    page_ += value;
    // A value too long for its key is stored again each time, and nothing may match it.
    return size <= kLongest ? fill(slot, key) : size_++;
  }

 private:
  static constexpr size_t kLongest = 0xFF'FFFF;

  struct Slot {
    uint64_t key = 0;
    uint32_t index = 0;
    uint32_t end = 0;  // Of the value in the page; 0 for an empty slot.
  };

  static bool is_same(const char* stored, std::string_view value) {
    if (value.size() > 16) return std::memcmp(stored, value.data(), value.size()) == 0;
    const auto difference_at = [&](size_t at) {
      return load_little_endian<uint64_t>(stored + at) ^ load_little_endian<uint64_t>(&value[at]);
    };
    return (difference_at(0) | difference_at(value.size() - 8)) == 0;
  }

  template <typename Holds>
  Slot& find(uint64_t key, Holds holds) {
    for (size_t at = (key ^ key >> 29) * 0x9E37'79B9'7F4A'7C15 >> shift_;; ++at) {
      Slot& slot = slots_[at & (slots_.size() - 1)];
      if (slot.end == 0 || (slot.key == key && holds(slot))) return slot;
    }
  }

  [[gnu::noinline]] uint32_t fill(Slot& slot, uint64_t key) {
    slot = {key, size_++, static_cast<uint32_t>(page_.size())};
    if (size_t{size_} * (slots_.size() < sparse_slots_ ? 8 : 2) > slots_.size()) {
      const std::vector<Slot> old = std::exchange(slots_, std::vector<Slot>(2 * slots_.size()));
      --shift_;
      for (const Slot& moved : old) {
        if (moved.end != 0) find(moved.key, [](const Slot&) { return false; }) = moved;
      }
    }
    return size_ - 1;
  }

  size_t sparse_slots_;
  std::string page_;
  uint32_t size_ = 0;
  int shift_ = 64 - 6;
  std::vector<Slot> slots_ = std::vector<Slot>(1 << 6);
};

}  // namespace nunatak
