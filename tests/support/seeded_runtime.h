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

  explicit SeededRuntime(uint64_t seed = 1) : generator_(seed) {
    threads = 1;
    on_warning = [this](const std::string& message) {
      const std::lock_guard lock(mutex_);
      warnings.push_back(message);
    };
  }

  int64_t now_ms() override { return clock_ms++; }
  void sleep_ms(int64_t duration) override { clock_ms += duration; }
  uint64_t random() override {
    const std::lock_guard lock(mutex_);
    return generator_();
  }

  std::atomic<int64_t> clock_ms = kStartMs;
  std::vector<std::string> warnings;

 private:
  std::mutex mutex_;
  std::mt19937_64 generator_;
};

}  // namespace nunatak::test
