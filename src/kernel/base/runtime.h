#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include "kernel/base/memory_ledger.h"
#include "kernel/base/thread_pool.h"

namespace nunatak {

struct ResourceOptions {
  int64_t memory_bytes = 0;  // Both are the machine's defaults if 0.
  int threads = 0;
  ThreadPool::Host run_task;
};

// The seam for time, randomness, threads and memory. Tests replace it to replay a run. Copies share
// the pool and the ledger.
class Runtime {
 public:
  Runtime() : Runtime(ResourceOptions()) {}
  // Throws kInvalidArgument for a budget or a number of threads that is out of range.
  explicit Runtime(const ResourceOptions& options);
  virtual ~Runtime() = default;

  virtual int64_t now_ms();
  virtual void sleep_ms(int64_t duration);
  virtual uint64_t random();
  // The simulator turns off one safety rule at a time, to show that it would notice the loss.
  virtual bool enforces(std::string_view /*rule*/) const { return true; }

  std::string random_bytes(size_t count);
  std::string random_uuid();
  void warn(const std::string& message) const;
  void check_interrupt() const;  // Throws kCancelled.

  // For cleaning up, which must go on after an interrupt. It has the real clock.
  std::shared_ptr<Runtime> without_interrupts() const;
  int threads() const { return pool->cores(); }

  std::shared_ptr<ThreadPool> pool;
  std::shared_ptr<MemoryLedger> memory;
  std::function<void(const std::string&)> on_warning;
  std::function<bool()> interrupted;
};

}  // namespace nunatak
