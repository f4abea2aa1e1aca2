#include "rows/spill/group_table.h"

#include <bit>

namespace nunatak {
namespace {

constexpr int kFirstBucketBits = 9;
constexpr size_t kKeysInStep = 256;
constexpr int kPartitionShift = 32 - std::countr_zero(kGroupPartitions);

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

// Most groups are a few words long, for which a call to memcpy costs more than the copy.
void copy_words(const uint64_t* from, size_t words, uint64_t* to) {
  if (words > 4) return void(std::memcpy(to, from, words * sizeof(uint64_t)));
  if (words == 1) *to = *from;
  if (words < 2) return;
  std::memcpy(to, from, 2 * sizeof(uint64_t));
  std::memcpy(to + words - 2, from + words - 2, 2 * sizeof(uint64_t));
}

}  // namespace

inline unsigned GroupTable::Bucket::slots_with(uint32_t hash) const {
  using Lanes = uint32_t __attribute__((ext_vector_type(8)));
  using Flags = bool __attribute__((ext_vector_type(8)));
  Lanes lanes;
  std::memcpy(&lanes, this, sizeof lanes);
  return __builtin_bit_cast(uint8_t, __builtin_convertvector(lanes == hash, Flags)) &
         ((1U << kBucketSlots) - 1);
}

GroupTable::GroupTable(const GroupLayout& layout, bool is_for_partitions)
    : layout_(layout),
      spread_(is_for_partitions ? 0x85EBCA6B : 1),
      buckets_(size_t{1} << kFirstBucketBits),
      shift_(32 - kFirstBucketBits) {
  add_block(kBlockWords);
}

void GroupTable::clear() {
  std::ranges::fill(buckets_, Bucket());
  blocks_.resize(1);
  starts_.resize(1);
  size_ = words_ = blocks_[0].used_words = 0;
}

int64_t GroupTable::bytes() const {
  const size_t buckets = buckets_.size() * (is_too_full_for(kMaxKeysAtOnce) ? 3 : 1);
  const size_t words = std::max(words_, blocks_.size() * kBlockWords);
  return static_cast<int64_t>(words * sizeof(uint64_t) + buckets * sizeof(Bucket));
}

bool GroupTable::is_too_full_for(size_t more) const {
  return 2 * (size_ + more) > 9 * buckets_.size();
}

// Buckets are in the order of their hashes, so this writes in order too.
void GroupTable::grow() {
  const Pooled<Bucket> old = std::exchange(buckets_, Pooled<Bucket>(2 * buckets_.size()));
  const int shift = --shift_;
  const size_t mask = buckets_.size() - 1;
  Bucket* const buckets = buckets_.data();
  for (const Bucket& from : old) {
    for (size_t slot = 0; slot < from.size; ++slot) {
      size_t at = from.hashes[slot] >> shift;
      while (buckets[at].size == kBucketSlots) at = (at + 1) & mask;
      Bucket& to = buckets[at];
      to.hashes[to.size] = from.hashes[slot];
      to.places[to.size++] = from.places[slot];
    }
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

template <size_t kKeyWords>
inline uint64_t* GroupTable::probe_one(const uint64_t* key, uint32_t hash) {
  const size_t words = words_in<kKeyWords>(key);
  for (size_t at = hash >> shift_;; at = (at + 1) & (buckets_.size() - 1)) {
    Bucket& bucket = buckets_[at];
    for (unsigned slots = bucket.slots_with(hash); slots != 0; slots &= slots - 1) {
      uint64_t* const group = group_at(bucket.places[std::countr_zero(slots)]);
      if (are_equal(layout_.key_of(group), key, words)) return group;
    }
    if (bucket.size == kBucketSlots) continue;
    const uint32_t place = add(key, words);
    bucket.hashes[bucket.size] = hash;
    bucket.places[bucket.size++] = place;
    return group_at(place);
  }
}

// A large table misses the cache twice for each key, at its bucket and at its group, and no branch
// could guess which keys are new. So each step is taken for all keys before the next.
template <size_t kKeyWords>
void GroupTable::probe(std::span<const uint64_t* const> keys, uint64_t** groups) {
  std::array<uint32_t, kKeysInStep> hashes;
  const Bucket* const buckets = buckets_.data();
  const uint32_t spread = spread_;
  const int shift = shift_;
  for (size_t i = 0; i < keys.size(); ++i) {
    hashes[i] = hash_of(keys[i], words_in<kKeyWords>(keys[i])) * spread;
    __builtin_prefetch(&buckets[hashes[i] >> shift]);
  }
  const size_t state_words = layout_.fresh_state.size();
  std::array<uint16_t, kKeysInStep> likely;
  std::array<uint16_t, kKeysInStep> others;
  size_t likely_count = 0;
  size_t other_count = 0;
  for (size_t i = 0; i < keys.size(); ++i) {
    const Bucket& bucket = buckets[hashes[i] >> shift];
    const unsigned slots = bucket.slots_with(hashes[i]);
    groups[i] = group_at(bucket.places[std::countr_zero(slots | 1U << kBucketSlots)]);
    __builtin_prefetch(groups[i]);
    __builtin_prefetch(groups[i] + state_words + words_in<kKeyWords>(keys[i]) - 1);
    likely[likely_count] = others[other_count] = i;
    likely_count += slots != 0;
    other_count += slots == 0;
  }
  for (const size_t i : std::span(likely).first(likely_count)) {
    if (!are_equal(groups[i] + state_words, keys[i], words_in<kKeyWords>(keys[i]))) [[unlikely]] {
      others[other_count++] = i;
    }
  }
  for (const size_t i : std::span(others).first(other_count))
    groups[i] = probe_one<kKeyWords>(keys[i], hashes[i]);
}

void GroupTable::find_or_add(std::span<const uint64_t* const> keys, uint64_t** groups) {
  while (is_too_full_for(keys.size())) grow();
  const auto step = layout_.key_words == 1   ? &GroupTable::probe<1>
                    : layout_.key_words == 2 ? &GroupTable::probe<2>
                    : layout_.key_words == 3 ? &GroupTable::probe<3>
                                             : &GroupTable::probe<0>;
  for (size_t at = 0; at < keys.size(); at += kKeysInStep)
    (this->*step)(keys.subspan(at, std::min(kKeysInStep, keys.size() - at)), groups + at);
}

void GroupTable::visit_all(const VisitGroups& visit) const {
  GroupBatcher batcher(visit);
  for (size_t i = 0; i < blocks_.size(); ++i)
    batcher.add_all(layout_, {starts_[i], blocks_[i].used_words});
  batcher.flush();
}

void GroupTable::visit_partitions(uint32_t first, uint32_t end, const VisitGroups& visit) const {
  GroupBatcher batcher(visit);
  const size_t first_home = size_t{first} << kPartitionShift >> shift_;
  const size_t last_home = ((size_t{end} << kPartitionShift) - 1) >> shift_;
  for (size_t at = first_home; at < first_home + buckets_.size(); ++at) {
    const Bucket& bucket = buckets_[at & (buckets_.size() - 1)];
    for (size_t slot = 0; slot < bucket.size; ++slot) {
      if ((bucket.hashes[slot] >> kPartitionShift) - first >= end - first) continue;
      const uint64_t* const group = group_at(bucket.places[slot]);
      __builtin_prefetch(group);
      __builtin_prefetch(layout_.key_of(group) +
                         (layout_.key_words > 0 ? layout_.key_words - 1 : 6));
      batcher.add(group);
    }
    if (at >= last_home && bucket.size < kBucketSlots) break;
  }
  batcher.flush();
}

}  // namespace nunatak
