#include "rows/spill/group_table.h"

#include <bit>

namespace nunatak {
namespace {

constexpr int kFirstSlotBits = 12;
constexpr int kPartitionShift = 32 - std::countr_zero(kGroupPartitions);
static_assert(size_t{1} << kFirstSlotBits >= kGroupPartitions);

uint32_t hash_of(const uint64_t* key, size_t words) {
  uint64_t hash = 0x243F6A8885A308D3;
  for (size_t i = 0; i < words; ++i) {
    const __uint128_t product = __uint128_t{hash ^ key[i]} * 0x9E3779B97F4A7C15;
    hash = static_cast<uint64_t>(product) ^ static_cast<uint64_t>(product >> 64);
  }
  return static_cast<uint32_t>(hash >> 32) | 1;
}

// Keys of different lengths differ in their first word, so neither is read past its end.
bool are_equal(const uint64_t* a, const uint64_t* b, size_t words) {
  if (a[0] != b[0]) return false;
  uint64_t difference = 0;
#pragma clang loop vectorize(disable)
  for (size_t i = 1; i < words; ++i) difference |= a[i] ^ b[i];
  return difference == 0;
}

// Groups are a few words long, for which a call to memcpy costs more than the copy.
[[clang::no_builtin("memcpy", "memmove")]] void copy_words(const uint64_t* from, size_t words,
                                                           uint64_t* to) {
#pragma clang loop vectorize(disable)
  for (size_t i = 0; i < words; ++i) to[i] = from[i];
}

}  // namespace

GroupTable::GroupTable(const GroupLayout& layout, bool is_for_partitions)
    : layout_(layout),
      spread_(is_for_partitions ? 0x85EBCA6B : 1),
      slots_(size_t{1} << kFirstSlotBits),
      shift_(32 - kFirstSlotBits) {
  add_block(kBlockWords);
}

void GroupTable::clear() {
  std::ranges::fill(slots_, Slot());
  blocks_.resize(1);
  starts_.resize(1);
  size_ = words_ = blocks_[0].used_words = 0;
}

int64_t GroupTable::bytes() const {
  const size_t slots = slots_.size() * (is_too_full_for(kMaxKeysAtOnce) ? 3 : 1);
  const size_t words = std::max(words_, blocks_.size() * kBlockWords);
  return static_cast<int64_t>(words * sizeof(uint64_t) + slots * sizeof(Slot));
}

// A collision costs a wrong guess of a branch, so slots that fit the cache are kept emptier.
bool GroupTable::is_too_full_for(size_t more) const {
  constexpr size_t kCachedSlots = 32 << 10;
  return (size_ + more) * 8 > slots_.size() * (slots_.size() <= kCachedSlots ? 4 : 5) ||
         (slots_.size() < kCachedSlots && size_ * 8 > slots_.size());
}

// Slots are nearly in the order of their hashes, so this writes nearly in order too.
void GroupTable::grow() {
  const Pooled<Slot> old = std::exchange(slots_, Pooled<Slot>(2 * slots_.size()));
  const int shift = --shift_;
  const size_t mask = slots_.size() - 1;
  Slot* const slots = slots_.data();
  for (const Slot slot : old) {
    if (slot.hash == 0) continue;
    size_t at = slot.hash >> shift;
    while (slots[at].hash != 0) at = (at + 1) & mask;
    slots[at] = slot;
  }
}

void GroupTable::add_block(size_t words) {
  check_invariant(blocks_.size() >> (32 - kBlockBits) == 0, "a table is spilled before it is full",
                  "GROUP BY");
  blocks_.push_back({unwrap(arrow::AllocateBuffer(static_cast<int64_t>(words * 8)))});
  starts_.push_back(blocks_.back().buffer->mutable_data_as<uint64_t>());
}

inline uint32_t GroupTable::add(const uint64_t* key, size_t words) {
  const size_t state_words = layout_.fresh_state.size();
  const size_t whole = state_words + words;
  if (blocks_.back().used_words + whole > kBlockWords) [[unlikely]] {
    add_block(std::max(whole, kBlockWords));
  }
  const size_t start = std::exchange(blocks_.back().used_words, blocks_.back().used_words + whole);
  uint64_t* const group = starts_.back() + start;
  copy_words(layout_.fresh_state.data(), state_words, group);
  copy_words(key, words, group + state_words);
  ++size_;
  words_ += whole;
  return static_cast<uint32_t>((blocks_.size() - 1) << kBlockBits | start);
}

// A large table misses the cache twice for each key, at its slot and at its group. Both are
// fetched some keys ahead, so that the misses overlap.
template <size_t kKeyWords>
void GroupTable::probe(std::span<const uint64_t* const> keys, uint64_t** groups) {
  constexpr size_t kAhead = 12;
  const auto words_in = [&](const uint64_t* key) {
    return kKeyWords > 0 ? kKeyWords : layout_.words_in(key);
  };
  std::array<uint32_t, kMaxKeysAtOnce + 2 * kAhead> hashes;
  const uint32_t spread = spread_;
  for (size_t i = 0; i < keys.size(); ++i) hashes[i] = hash_of(keys[i], words_in(keys[i])) * spread;
  std::fill_n(&hashes[keys.size()], 2 * kAhead, 0);

  Slot* const slots = slots_.data();
  const size_t mask = slots_.size() - 1;
  const size_t state_words = layout_.fresh_state.size();
  const int shift = shift_;
  const bool is_large = words_ > kBlockWords;
  for (size_t i = 0; i < keys.size(); ++i) {
    if (is_large) {
      __builtin_prefetch(&slots[hashes[i + 2 * kAhead] >> shift]);
      const uint32_t later = hashes[i + kAhead];
      const size_t home = later >> shift;
      const Slot likely = slots[(home + (slots[home].hash != later)) & mask];
      __builtin_prefetch(group_at(likely.hash == later ? likely.place : 0) + state_words);
    }
    const uint64_t* const key = keys[i];
    const uint32_t hash = hashes[i];
    for (size_t at = hash >> shift;; at = (at + 1) & mask) {
      Slot& slot = slots[at];
      if (slot.hash == hash) {
        groups[i] = group_at(slot.place);
        if (are_equal(groups[i] + state_words, key, words_in(key))) break;
      } else if (slot.hash == 0) {
        slot = {hash, add(key, words_in(key))};
        groups[i] = group_at(slot.place);
        break;
      }
    }
  }
}

void GroupTable::find_or_add(std::span<const uint64_t* const> keys, uint64_t** groups) {
  check_invariant(keys.size() <= kMaxKeysAtOnce, "keys come in small batches", "GROUP BY");
  while (is_too_full_for(keys.size())) grow();
  switch (layout_.key_words) {
    case 1: return probe<1>(keys, groups);
    case 2: return probe<2>(keys, groups);
    case 3: return probe<3>(keys, groups);
    default: return probe<0>(keys, groups);
  }
}

void GroupTable::visit_all(const VisitGroups& visit) const {
  GroupBatcher batcher(visit);
  for (size_t i = 0; i < blocks_.size(); ++i)
    batcher.add_all(layout_, {starts_[i], blocks_[i].used_words});
  batcher.flush();
}

// A group lies at its home or in the run of full slots after it, which may wrap around.
void GroupTable::visit_partitions(uint32_t first, uint32_t end, const VisitGroups& visit) const {
  GroupBatcher batcher(visit);
  const size_t slots_each = slots_.size() / kGroupPartitions;
  const size_t mask = slots_.size() - 1;
  const size_t start = first * slots_each;
  for (size_t at = start; at < start + slots_.size(); ++at) {
    const Slot slot = slots_[at & mask];
    if (slot.hash == 0 && at >= end * slots_each) break;
    if (slot.hash == 0 || (slot.hash >> kPartitionShift) - first >= end - first) continue;
    const uint64_t* const group = group_at(slot.place);
    __builtin_prefetch(layout_.key_of(group));
    batcher.add(group);
  }
  batcher.flush();
}

}  // namespace nunatak
