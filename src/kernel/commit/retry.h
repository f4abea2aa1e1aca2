// The one loop that tries a commit again: for tables, views, loads and the server alike.
#pragma once

#include "kernel/base/runtime.h"
#include "nunatak/value.h"

namespace nunatak {

// Java's four tries are why its concurrent appends fail, so by default only time is limited.
struct CommitRetries {
  static CommitRetries of(const Properties& properties);  // By commit.retry.*.

  int64_t max_retries = INT64_MAX;
  int64_t timeout_ms = 1'800'000;
  int64_t min_wait_ms = 4;
  int64_t max_wait_ms = 1000;
};

// Calls `attempt` until it gives true, and pauses after each race that it loses. False if the
// limits are reached first. An attempt may give false only if it certainly did not land.
[[nodiscard]] bool retry_commit(Runtime& runtime, const CommitRetries& limits,
                                const std::function<bool()>& attempt);

}  // namespace nunatak
