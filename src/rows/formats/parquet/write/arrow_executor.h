#pragma once

#include <arrow/util/thread_pool.h>

#include <deque>
#include <mutex>

#include "kernel/base/thread_pool.h"

namespace nunatak {

// Runs Arrow's tasks on our pool. Whoever waits for them should do so in a Waiting scope.
class ArrowExecutor : public arrow::internal::Executor {
 public:
  explicit ArrowExecutor(const std::shared_ptr<ThreadPool>& pool)
      : cores_(pool->cores()), group_(pool) {}

  int GetCapacity() override { return cores_; }

 private:
  using Task = arrow::internal::FnOnce<void()>;

  arrow::Status SpawnReal(arrow::internal::TaskHints, Task task, arrow::StopToken,
                          StopCallback&&) override {
    const std::lock_guard lock(mutex_);
    tasks_.push_back(std::move(task));
    if (!std::exchange(has_leader_, true)) {
      group_.start([this] { drain(true); });
    } else if (helpers_ + 1 < cores_) {
      ++helpers_;
      group_.offer([this] { drain(false); });
    }
    return {};
  }

  // The leader never waits for a core, so every task gets run.
  void drain(bool is_leader) {
    std::unique_lock lock(mutex_);
    while (!tasks_.empty()) {
      Task task = std::move(tasks_.front());
      tasks_.pop_front();
      lock.unlock();
      std::move(task)();
      lock.lock();
    }
    if (is_leader) {
      has_leader_ = false;
    } else {
      --helpers_;
    }
  }

  const int cores_;
  std::mutex mutex_;
  std::deque<Task> tasks_;
  bool has_leader_ = false;
  int helpers_ = 0;
  TaskGroup group_;  // Last, so that its threads end first.
};

}  // namespace nunatak
