#include "sql/duckdb/result_queue.h"

#include "kernel/base/thread_pool.h"

namespace nunatak {

using std::chrono_literals::operator""ms;

bool ResultQueue::push(uint64_t number, Batch batch) {
  const size_t bytes = bytes_of(batch);
  std::unique_lock lock(mutex_);
  const auto has_room = [&] {
    return has_left_ || held_.bytes() < std::min(max_bytes_, held_.limit()) ||
           (number <= reached_ && !has_ready());
  };
  // Word of how far the others are can be late. So while the reader has nothing, writers go on
  // slowly.
  if (!has_room()) {
    const Waiting waiting;
    while (!changed_.wait_for(lock, 500ms, has_room) && has_ready()) {
    }
  }
  if (has_left_) return false;
  waiting_.emplace(number, std::pair(std::move(batch), bytes));
  held_.resize(held_.bytes() + bytes);
  if (has_ready()) is_awaited_ = false;
  changed_.notify_all();
  lock.unlock();
  ThreadPool::yield([&] { return is_awaited_.load(); });
  return true;
}

void ResultQueue::reach(uint64_t number) {
  const std::lock_guard lock(mutex_);
  if (number <= reached_) return;
  reached_ = number;
  changed_.notify_all();
}

void ResultQueue::finish(std::exception_ptr failure) {
  const std::lock_guard lock(mutex_);
  failure_ = std::move(failure);
  is_finished_ = true;
  reached_ = UINT64_MAX;
  changed_.notify_all();
}

Batch ResultQueue::pop(const std::function<void()>& while_waiting) {
  std::unique_lock lock(mutex_);
  for (while_waiting(); !is_finished_ && !has_ready(); while_waiting()) {
    is_awaited_ = true;
    pool_->wake();
    const Waiting waiting;
    changed_.wait_for(lock, 20ms);
  }
  if (failure_) std::rethrow_exception(failure_);
  if (waiting_.empty()) return nullptr;
  auto [batch, bytes] = std::move(waiting_.extract(waiting_.begin()).mapped());
  held_.resize(held_.bytes() - bytes);
  changed_.notify_all();
  return std::move(batch);
}

void ResultQueue::leave() {
  const std::lock_guard lock(mutex_);
  has_left_ = is_awaited_ = true;
  pool_->wake();
  changed_.notify_all();
}

}  // namespace nunatak
