#include "kernel/base/recent_cache.h"

namespace nunatak {

std::optional<RecentCache::Item> RecentCache::find(std::string_view key) {
  const std::lock_guard lock(mutex_);
  const auto found = by_key_.find(key);
  if (found == by_key_.end()) return std::nullopt;
  newest_first_.splice(newest_first_.begin(), newest_first_, found->second);
  return found->second->item;
}

RecentCache::Item RecentCache::take(std::string_view key) {
  const std::lock_guard lock(mutex_);
  const auto found = by_key_.find(key);
  if (found == by_key_.end()) return nullptr;
  Item item = found->second->item;
  remove(found->second);
  return item;
}

void RecentCache::put(std::string key, Item item, int64_t bytes) {
  const std::lock_guard lock(mutex_);
  if (const auto found = by_key_.find(key); found != by_key_.end()) remove(found->second);
  if (bytes > held_.limit()) return;
  count(newest_first_.emplace_front(std::move(key), std::move(item), bytes), 1);
  by_key_[newest_first_.front().key] = newest_first_.begin();
  while (placed_bytes_ > held_.limit()) remove(std::prev(newest_first_.end()));
}

void RecentCache::count(const Entry& entry, int sign) {
  constexpr int64_t kEntryBytes = 200;
  const int64_t own_bytes = kEntryBytes + std::ssize(entry.key);
  placed_bytes_ += sign * (own_bytes + entry.bytes);
  held_.resize(held_.bytes() + sign * (own_bytes + (entry.item ? entry.bytes : 0)));
}

void RecentCache::remove(std::list<Entry>::iterator entry) {
  count(*entry, -1);
  by_key_.erase(entry->key);
  newest_first_.erase(entry);
}

}  // namespace nunatak
