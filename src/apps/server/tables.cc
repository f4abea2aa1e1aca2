#include "apps/server/tables.h"

#include <unistd.h>

#include <algorithm>

#include "apps/server/refusal.h"
#include "apps/server/state.h"
#include "kernel/base/text.h"
#include "kernel/io/concurrency.h"
#include "kernel/io/path.h"
#include "kernel/metadata/metadata_json.h"

namespace nunatak::server {
namespace {

// Parsed, metadata takes about three times the bytes of its text.
int64_t bytes_of(const ServedTable& table) { return 4 * std::ssize(table.json); }

// A cache should not hide that a table's files are gone, where looking costs so little.
void require_if_local(const std::string& location) {
  if (!is_local(location) || access(local_path(location).c_str(), F_OK) == 0) return;
  fail(kNotFound, "Failed to open input stream for file: {}", location);
}

}  // namespace

ServedPtr Tables::find(const TableName& name) {
  const std::shared_ptr<Queue> queue = queue_of(loads_, name);
  const int64_t begun_before = queue->loads_begun;
  const std::lock_guard lock(queue->mutex);
  // A load that began before this call may have missed a commit that the caller knows of.
  if (queue->last_answered > begun_before) return queue->answer;
  ++queue->loads_begun;
  queue->answer = load(name);
  queue->last_answered = queue->loads_begun;
  return queue->answer;
}

ServedPtr Tables::load(const TableName& name) {
  ServedPtr known = cached(name);
  auto state = backend_.load(name, known ? known->state : TableState());
  if (!state) return nullptr;
  if (!known || known->state.location != state->location) return remember(name, std::move(*state));
  try {
    require_if_local(state->location);
  } catch (const Error&) {
    // A newer commit may have trimmed it away since the catalog answered.
    state = backend_.load(name, known->state);
    if (state && state->location == known->state.location) throw;
    return state ? remember(name, std::move(*state)) : nullptr;
  }
  return known;
}

ServedPtr Tables::get(const TableName& name) {
  ServedPtr table = find(name);
  if (!table) throw no_such(name);
  return table;
}

ServedPtr Tables::remember(const TableName& name, TableState state) {
  std::string json = to_json(*state.metadata);
  std::string version = digest_of(state.location).substr(0, 32);
  auto table = std::make_shared<ServedTable>(std::move(state), std::move(json), std::move(version));
  const std::lock_guard lock(mutex_);
  const auto forget = [&](std::list<Item>::iterator item) {
    held_.resize(held_.bytes() - bytes_of(*item->second));
    by_name_.erase(item->first);
    newest_first_.erase(item);
  };
  if (const auto old = by_name_.find(name); old != by_name_.end()) forget(old->second);
  held_.resize(held_.bytes() + bytes_of(*table));
  by_name_[name] = newest_first_.emplace(newest_first_.begin(), name, table);
  while (held_.bytes() > held_.limit() && newest_first_.size() > 1)
    forget(std::prev(newest_first_.end()));
  return table;
}

ServedPtr Tables::cached(const TableName& name) {
  const std::lock_guard lock(mutex_);
  const auto found = by_name_.find(name);
  if (found == by_name_.end()) return nullptr;
  newest_first_.splice(newest_first_.begin(), newest_first_, found->second);
  return found->second->second;
}

std::shared_ptr<Tables::Queue> Tables::queue_of(Queues& all, const TableName& name) {
  const std::lock_guard lock(mutex_);
  std::erase_if(all, [](const auto& one) { return one.second.expired(); });
  std::shared_ptr<Queue> queue = all[name].lock();
  if (!queue) all[name] = queue = std::make_shared<Queue>();
  return queue;
}

Tables::Turn::Turn(Tables& tables, std::vector<TableName> names) {
  // In one order, so that two turns cannot wait for each other.
  for (const TableName& name : std::set(names.begin(), names.end())) {
    locks_.emplace_back(queues_.emplace_back(tables.queue_of(tables.turns_, name))->mutex);
  }
}

}  // namespace nunatak::server
