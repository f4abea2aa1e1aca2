#pragma once

#include <atomic>
#include <mutex>
#include <random>
#include <string>
#include <vector>

#include "kernel/base/runtime.h"

namespace nunatak::test {

// Replays exactly: chance comes from the seed, and the clock moves only when it is read or slept
// on. It starts with one thread, and keeps warnings instead of printing them.
class SeededRuntime : public Runtime {
 public:
  static constexpr int64_t kStartMs = 1'700'000'000'000;

  explicit SeededRuntime(uint64_t seed = 1) : Runtime({.threads = 1}), generator_(seed) {
    on_warning = [this](const std::string& message) {
      const std::lock_guard lock(mutex_);
      warnings.push_back(message);
    };
  }

  // Neither reaches what was made before the call, such as a context's cache.
  void set_threads(int count) { pool = std::make_shared<ThreadPool>(count); }
  void set_memory(int64_t bytes) { memory = std::make_shared<MemoryLedger>(bytes); }

  int64_t now_ms() override { return clock_ms++; }
  void sleep_ms(int64_t duration) override { clock_ms += duration; }
  uint64_t random() override {
    const std::lock_guard lock(mutex_);
    return generator_();
  }

  bool enforces(std::string_view rule) const override { return rule != disabled_rule; }

  std::string disabled_rule;
  std::atomic<int64_t> clock_ms = kStartMs;
  std::vector<std::string> warnings;

 private:
  std::mutex mutex_;
  std::mt19937_64 generator_;
};

}  // namespace nunatak::test
