#pragma once

#include <atomic>
#include <condition_variable>
#include <map>
#include <mutex>

#include "kernel/base/memory_ledger.h"
#include "kernel/base/runtime.h"
#include "rows/arrow/batch.h"

namespace nunatak {

// Takes batches from several threads, and hands them to one reader in the order of their numbers.
// Writers pause while the budget is used up, or the reader needs their core.
class ResultQueue {
 public:
  explicit ResultQueue(const Runtime& runtime)
      : pool_(runtime.pool),
        max_bytes_(4 * runtime.memory->batch_bytes()),
        held_(runtime.memory, Share::kEighth) {}

  // False once the reader has left.
  bool push(uint64_t number, Batch batch);
  // No batch with a lower number is yet to come.
  void reach(uint64_t number);
  void finish(std::exception_ptr failure);

  // Null at the end. Calls `while_waiting` now and then, which may throw.
  Batch pop(const std::function<void()>& while_waiting);
  void leave();

 private:
  bool has_ready() const { return !waiting_.empty() && waiting_.begin()->first <= reached_; }

  std::shared_ptr<ThreadPool> pool_;
  std::atomic<bool> is_awaited_ = false;
  const int64_t max_bytes_;
  Reservation held_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::multimap<uint64_t, std::pair<Batch, size_t>> waiting_;
  uint64_t reached_ = 0;
  bool is_finished_ = false;
  bool has_left_ = false;
  std::exception_ptr failure_;
};

}  // namespace nunatak
