#include "engine/key_table.h"

#include <algorithm>

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace nunatak {
namespace {

std::vector<uint64_t> hash_all(const RowKeys& keys) {
  std::vector<uint64_t> hashes(keys.size());
  for (int64_t row = 0; row < keys.size(); ++row) {
    hashes[row] = XXH3_64bits(keys[row].data(), keys[row].size());
  }
  return hashes;
}

uint32_t tag_of(uint64_t hash) { return static_cast<uint32_t>(hash >> 32) | 1; }

}  // namespace

size_t KeyTable::slot_for(uint64_t hash, std::string_view key) const {
  for (size_t i = hash;; ++i) {
    i &= slots_.size() - 1;
    const Slot slot = slots_[i];
    if (slot.tag == 0) return i;
    if (slot.tag == tag_of(hash) && KeyRecord::at(&records_[slot.record]).key == key) return i;
  }
}

void KeyTable::prefetch(const std::vector<uint64_t>& hashes, int64_t row) const {
  constexpr int64_t kRowsAhead = 16;
  if (row + kRowsAhead >= std::ssize(hashes)) return;
  __builtin_prefetch(&slots_[hashes[row + kRowsAhead] & (slots_.size() - 1)]);
}

void KeyTable::add(const RowKeys& keys, const std::function<int64_t(int64_t)>& value_of) {
  const std::vector<uint64_t> hashes = hash_all(keys);
  const std::unique_lock lock(mutex_);
  for (int64_t row = 0; row < keys.size(); ++row) {
    const KeyRecord record{hashes[row], value_of(row), keys[row]};
    make_room(record.size());
    prefetch(hashes, row);
    Slot& slot = slots_[slot_for(record.hash, record.key)];
    if (slot.tag == 0) {
      slot = {tag_of(record.hash), static_cast<uint32_t>(records_.size())};
      record.append_to(records_);
      ++count_;
    } else if (KeyRecord::at(&records_[slot.record]).value < record.value) {
      std::memcpy(&records_[slot.record + sizeof record.hash], &record.value, sizeof record.value);
    }
  }
}

std::vector<int64_t> KeyTable::find(const RowKeys& keys) const {
  const std::vector<uint64_t> hashes = hash_all(keys);
  std::vector<int64_t> values(keys.size(), kAbsent);
  const std::shared_lock lock(mutex_);
  for (int64_t row = 0; row < keys.size(); ++row) {
    prefetch(hashes, row);
    const Slot slot = slots_[slot_for(hashes[row], keys[row])];
    if (slot.tag != 0) values[row] = KeyRecord::at(&records_[slot.record]).value;
    for (const auto& run : runs_) values[row] = run->raise(hashes[row], keys[row], values[row]);
  }
  return values;
}

// Records get half of the budget, since slots, filters and growing all need room too.
void KeyTable::make_room(size_t record_bytes) {
  if (count_ > 0 && records_.size() + record_bytes > std::min<size_t>(budget_ / 2, INT32_MAX)) {
    spill();
  }
  if (2 * count_ < slots_.size()) return;
  slots_.assign(2 * slots_.size(), {});
  for (size_t at = 0; at < records_.size();) {
    const KeyRecord record = KeyRecord::at(&records_[at]);
    slots_[slot_for(record.hash, record.key)] = {tag_of(record.hash), static_cast<uint32_t>(at)};
    at += record.size();
  }
}

void KeyTable::spill() {
  const auto filter_bytes = [&](size_t keys) { return std::min(2 * keys, budget_ / 8); };
  std::vector<std::pair<uint64_t, uint32_t>> order;
  order.reserve(count_);
  for (const Slot slot : slots_) {
    if (slot.tag != 0) order.emplace_back(KeyRecord::at(&records_[slot.record]).hash, slot.record);
  }
  std::ranges::sort(order);
  const auto next = [&, i = size_t{0}]() mutable -> std::optional<KeyRecord> {
    if (i == order.size()) return std::nullopt;
    return KeyRecord::at(&records_[order[i++].second]);
  };
  runs_.push_back(std::make_unique<KeyRun>(next, filter_bytes(count_)));
  records_.clear();
  std::ranges::fill(slots_, Slot());
  count_ = 0;

  while (runs_.size() > 1 && runs_.end()[-2]->count() <= 2 * runs_.back()->count()) {
    auto& older = runs_.end()[-2];
    const KeyRun& newer = *runs_.back();
    older = KeyRun::merge(*older, newer, filter_bytes(older->count() + newer.count()));
    runs_.pop_back();
  }
}

}  // namespace nunatak
