#pragma once

#include <unistd.h>

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <functional>
#include <memory>
#include <mutex>
#include <vector>

#include "kernel/base/runtime.h"

namespace nunatak {

// Lends connections to one thread at a time, opening them as they are needed. A Connection has
// `bool is_usable()`, which must not wait, and one that answers false is closed.
template <typename Connection>
class Pool {
 public:
  using Open = std::function<std::unique_ptr<Connection>()>;
  using Loan = std::unique_ptr<Connection, std::function<void(Connection*)>>;

  Pool(size_t max_connections, Open open, std::shared_ptr<Runtime> runtime)
      : max_connections_(max_connections), open_(std::move(open)), runtime_(std::move(runtime)) {}
  ~Pool() { forget_if_forked(); }

  // Waits while all are lent. The loan must end before the pool does.
  Loan borrow() {
    const int generation = generation_;
    std::unique_ptr<Connection> connection = reserve();
    try {
      if (!connection) connection = open_();
    } catch (...) {
      take_back(nullptr, generation);
      throw;
    }
    return {connection.release(),
            [this, generation](Connection* lent) { take_back(lent, generation); }};
  }

  // For when they may all lead to the wrong server. Those that are lent are closed as they return.
  void replace_all() {
    const std::lock_guard lock(mutex_);
    forget_if_forked();
    idle_.clear();
    ++generation_;
  }

 private:
  // Null if a new one is to be opened.
  std::unique_ptr<Connection> reserve() {
    std::unique_lock lock(mutex_);
    forget_if_forked();
    while (!returned_.wait_for(lock, std::chrono::milliseconds(50),
                               [&] { return lent_ < max_connections_; })) {
      lock.unlock();
      runtime_->check_interrupt();
      lock.lock();
    }
    ++lent_;
    // The last to be used is the likeliest to be alive.
    while (!idle_.empty()) {
      std::unique_ptr<Connection> connection = std::move(idle_.back());
      idle_.pop_back();
      if (connection->is_usable()) return connection;
    }
    return nullptr;
  }

  void take_back(Connection* lent, int generation) {
    std::unique_ptr<Connection> connection(lent);
    if (connection && !connection->is_usable()) connection.reset();
    const std::lock_guard lock(mutex_);
    if (connection && generation == generation_) idle_.push_back(std::move(connection));
    --lent_;
    returned_.notify_one();
  }

  // A forked child must neither use its parent's connections nor say goodbye on them.
  void forget_if_forked() {
    if (process_ == getpid()) return;
    process_ = getpid();
    for (auto& connection : idle_) std::ignore = connection.release();
    idle_.clear();
    lent_ = 0;
  }

  const size_t max_connections_;
  const Open open_;
  const std::shared_ptr<Runtime> runtime_;

  std::mutex mutex_;
  std::condition_variable returned_;
  std::vector<std::unique_ptr<Connection>> idle_;
  size_t lent_ = 0;
  std::atomic<int> generation_ = 0;
  pid_t process_ = getpid();
};

}  // namespace nunatak
