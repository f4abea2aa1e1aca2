#pragma once

#include <algorithm>

#include "kernel/base/runtime.h"
#include "kernel/metadata/properties.h"

namespace nunatak {

// The pauses between attempts to commit, by a table's commit.retry.* properties.
// Java's four tries are why its concurrent appends fail, so by default only time is limited.
class Backoff {
 public:
  Backoff(Runtime& runtime, const Properties& properties)
      : runtime_(runtime),
        started_ms_(runtime.now_ms()),
        retries_left_(setting(properties, "num-retries", INT64_MAX)),
        timeout_ms_(setting(properties, "total-timeout-ms", 1'800'000)),
        longest_ms_(setting(properties, "max-wait-ms", 1000)),
        window_ms_(std::min(setting(properties, "min-wait-ms", 4), longest_ms_)) {}

  // Sleeps with full jitter; false if it is time to give up.
  bool wait() {
    if (retries_left_-- <= 0 || runtime_.now_ms() - started_ms_ >= timeout_ms_) return false;
    runtime_.sleep_ms(static_cast<int64_t>(runtime_.random() % (uint64_t(window_ms_) + 1)));
    window_ms_ = window_ms_ < longest_ms_ / 2 ? 2 * window_ms_ + 1 : longest_ms_;
    return true;
  }

 private:
  static int64_t setting(const Properties& properties, const std::string& name, int64_t fallback) {
    return std::max<int64_t>(
        0, number_property(properties, "commit.retry." + name).value_or(fallback));
  }

  Runtime& runtime_;
  int64_t started_ms_;
  int64_t retries_left_;
  int64_t timeout_ms_;
  int64_t longest_ms_;
  int64_t window_ms_;
};

}  // namespace nunatak
