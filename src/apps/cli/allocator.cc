#include "apps/cli/allocator.h"

#include <arrow/memory_pool.h>
#include <malloc.h>
#include <unistd.h>

#include <algorithm>
#include <condition_variable>
#include <fstream>
#include <thread>

#include "kernel/base/memory_ledger.h"

namespace nunatak::cli {
namespace {

int64_t resident_bytes() {
  int64_t all_pages = 0;
  int64_t resident_pages = 0;
  std::ifstream("/proc/self/statm") >> all_pages >> resident_pages;
  return resident_pages * getpagesize();
}

void trim_past(int64_t limit_bytes, const std::stop_token& stop) {
  using std::chrono::milliseconds;
  constexpr int64_t kFastestGrowthPerMs = 4 << 20;
  std::mutex mutex;
  std::condition_variable_any never;
  std::unique_lock lock(mutex);
  while (!stop.stop_requested()) {
    const auto started = std::chrono::steady_clock::now();
    const int64_t room = limit_bytes - resident_bytes();
    if (room < 0) {
      malloc_trim(0);
      arrow::default_memory_pool()->ReleaseUnused();
    }
    // If all of it is in use, trimming must not take over the process.
    const auto pause = 2 * (std::chrono::steady_clock::now() - started) +
                       milliseconds(std::max<int64_t>(room / kFastestGrowthPerMs, 2));
    never.wait_for(lock, stop, pause, [] { return false; });
  }
}

}  // namespace

void prefer_memory_to_speed() { setenv("ARROW_DEFAULT_MEMORY_POOL", "jemalloc", 0); }

void suit_allocators_to(int64_t budget_bytes) {
  constexpr int64_t kCodeBytes = 32 << 20;
  static std::jthread trimmer;
  trimmer = {};
  if (budget_bytes < kUsualMemoryBudget) {
    prefer_memory_to_speed();
    // ReleaseUnused does nothing to jemalloc, which keeps what each thread frees for a second.
    constexpr int64_t kBudgetPerMs = 16 << 20;
    std::ignore = arrow::jemalloc_set_decay_ms(static_cast<int>(budget_bytes / kBudgetPerMs));
  }
  trimmer = std::jthread(
      [budget_bytes](const std::stop_token& stop) { trim_past(budget_bytes + kCodeBytes, stop); });
}

}  // namespace nunatak::cli
