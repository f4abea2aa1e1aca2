#include "rows/spill/key_table.h"

#include <algorithm>

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace nunatak {
namespace {

uint64_t rank_of(std::string_view key) {
  if (key.empty()) return 0;
  return XXH3_64bits(key.data(), key.size() - 1) << 8 | static_cast<uint8_t>(key.back());
}

Pooled<uint64_t> rank_all(const RowKeys& keys) {
  Pooled<uint64_t> ranks(keys.size());
  for (int64_t row = 0; row < keys.size(); ++row) ranks[row] = rank_of(keys[row]);
  return ranks;
}

constexpr size_t kAhead = 16;  // How many keys before its use memory is asked for.

size_t filter_word(uint64_t hash, size_t words) { return hash / 8 & (words - 1); }

uint64_t filter_bits(uint64_t hash) {
  return uint64_t{1} << (hash >> 58) | uint64_t{1} << (hash >> 52 & 63);
}

uint32_t tag_of(uint64_t hash) { return static_cast<uint32_t>(hash >> 32) | 1; }

}  // namespace

size_t KeyTable::slot_for(uint64_t rank, std::string_view key) const {
  const uint64_t hash = hash_of(rank);
  for (size_t i = hash;; ++i) {
    i &= slots_.size() - 1;
    const Slot slot = slots_[i];
    if (slot.tag == 0) return i;
    if (slot.tag == tag_of(hash) && KeyRecord::at(&records_[slot.record]).key == key) return i;
  }
}

void KeyTable::fill(Slot& slot, uint64_t rank, size_t record) {
  const uint64_t hash = hash_of(rank);
  slot = {tag_of(hash), static_cast<uint32_t>(record)};
  filter_[filter_word(hash, filter_.size())] |= filter_bits(hash);
}

void KeyTable::add(const RowKeys& keys, const std::function<int64_t(int64_t)>& value_of) {
  const Pooled<uint64_t> ranks = rank_all(keys);
  const std::unique_lock lock(mutex_);
  ask_ledger();
  for (int64_t row = 0; row < keys.size(); ++row) {
    const KeyRecord record{ranks[row], value_of(row), keys[row]};
    make_room(record.size());
    if (row + kAhead < ranks.size()) __builtin_prefetch(&home_of(ranks[row + kAhead]));
    Slot& slot = slots_[slot_for(record.rank, record.key)];
    if (slot.tag == 0) {
      fill(slot, record.rank, used_);
      record.write_at(&records_[used_]);
      used_ += record.size();
      ++count_;
    } else if (KeyRecord::at(&records_[slot.record]).value < record.value) {
      std::memcpy(&records_[slot.record + sizeof record.rank], &record.value, sizeof record.value);
    }
  }
}

std::vector<int64_t> KeyTable::find(const RowKeys& keys) const {
  const Pooled<uint64_t> ranks = rank_all(keys);
  std::vector<int64_t> values(keys.size(), kAbsent);
  const std::shared_lock lock(mutex_);
  Pooled<size_t> likely(ranks.size());
  size_t count = 0;
  for (size_t row = 0; const uint64_t rank : ranks) {
    const uint64_t hash = hash_of(rank);
    likely[count] = row++;
    count += (~filter_[filter_word(hash, filter_.size())] & filter_bits(hash)) == 0;
  }
  for (size_t i = 0; i < count; ++i) {
    if (i + 2 * kAhead < count) {
      __builtin_prefetch(&home_of(ranks[likely[i + 2 * kAhead]]));
      __builtin_prefetch(records_.data() + home_of(ranks[likely[i + kAhead]]).record);
    }
    const auto row = static_cast<int64_t>(likely[i]);
    const Slot slot = slots_[slot_for(ranks[row], keys[row])];
    if (slot.tag != 0) values[row] = KeyRecord::at(&records_[slot.record]).value;
  }
  for (const auto& run : runs_) run->raise(keys, ranks, values);
  return values;
}

void KeyTable::ask_ledger() {
  budget_ = std::max<size_t>(memory_.limit(), 2 * records_.size());
  memory_.resize(static_cast<int64_t>(records_.size() + slots_.size() * (sizeof(Slot) + 1)));
}

// Records get half of the budget, since slots, filters and growing all need room too.
void KeyTable::make_room(size_t record_bytes) {
  if (count_ > 0 && used_ + record_bytes > std::min<size_t>(budget_ / 2, INT32_MAX)) {
    spill();
  }
  if (2 * count_ >= slots_.size()) rehash(2 * slots_.size());
  if (used_ + record_bytes > records_.size()) {
    records_.resize(std::max(used_ + record_bytes, std::min(2 * used_, budget_ / 2)));
  }
}

void KeyTable::expect(int64_t keys) {
  constexpr size_t kUsualRecordBytes = 34;
  const std::unique_lock lock(mutex_);
  ask_ledger();
  const size_t count = std::min<size_t>(
      std::max<int64_t>(keys, 0), std::min<size_t>(budget_ / 2, INT32_MAX) / kUsualRecordBytes);
  if (2 * count <= slots_.size()) return;
  records_.resize(std::max(records_.size(), count * kUsualRecordBytes));
  rehash(std::bit_ceil(2 * count));
}

void KeyTable::rehash(size_t slots) {
  slots_.assign(slots, {});
  filter_.assign(slots / 8, 0);
  for (size_t at = 0, ahead = 0, waiting = 0; at < used_; --waiting) {
    for (; waiting < kAhead && ahead < used_; ++waiting) {
      const KeyRecord coming = KeyRecord::at(&records_[ahead]);
      __builtin_prefetch(&home_of(coming.rank));
      ahead += coming.size();
    }
    const KeyRecord record = KeyRecord::at(&records_[at]);
    fill(slots_[slot_for(record.rank, record.key)], record.rank, at);
    at += record.size();
  }
}

void KeyTable::spill() {
  const auto filter_bytes = [&](size_t keys) { return std::min(2 * keys, budget_ / 8); };
  std::vector<std::pair<uint64_t, uint32_t>> order;
  order.reserve(count_);
  for (const Slot slot : slots_) {
    if (slot.tag != 0) order.emplace_back(KeyRecord::at(&records_[slot.record]).rank, slot.record);
  }
  std::ranges::sort(order);
  const auto next = [&, i = size_t{0}]() mutable -> std::optional<KeyRecord> {
    if (i == order.size()) return std::nullopt;
    return KeyRecord::at(&records_[order[i++].second]);
  };
  runs_.push_back(std::make_unique<KeyRun>(next, filter_bytes(count_)));
  used_ = 0;
  std::ranges::fill(slots_, Slot());
  std::ranges::fill(filter_, 0);
  count_ = 0;

  while (runs_.size() > 1 && runs_.end()[-2]->count() <= 2 * runs_.back()->count()) {
    auto& older = runs_.end()[-2];
    const KeyRun& newer = *runs_.back();
    older = KeyRun::merge(*older, newer, filter_bytes(older->count() + newer.count()));
    runs_.pop_back();
  }
}

}  // namespace nunatak
