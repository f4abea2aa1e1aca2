#include "kernel/commit/retry.h"

#include <algorithm>

#include "kernel/metadata/properties.h"

namespace nunatak {

CommitRetries CommitRetries::of(const Properties& properties) {
  const auto setting = [&](const std::string& name, int64_t usual) {
    return std::max<int64_t>(0,
                             number_property(properties, "commit.retry." + name).value_or(usual));
  };
  const CommitRetries usual;
  return {setting("num-retries", usual.max_retries), setting("total-timeout-ms", usual.timeout_ms),
          setting("min-wait-ms", usual.min_wait_ms), setting("max-wait-ms", usual.max_wait_ms)};
}

bool retry_commit(Runtime& runtime, const CommitRetries& limits,
                  const std::function<bool()>& attempt) {
  const int64_t started_ms = runtime.now_ms();
  int64_t window_ms = std::min(limits.min_wait_ms, limits.max_wait_ms);
  for (int64_t retries = 0; !attempt(); ++retries) {
    if (retries >= limits.max_retries || runtime.now_ms() - started_ms >= limits.timeout_ms)
      return false;
    runtime.check_interrupt();
    // Full jitter, so that those who collided do not meet again.
    runtime.sleep_ms(static_cast<int64_t>(runtime.random() % (uint64_t(window_ms) + 1)));
    window_ms = window_ms < limits.max_wait_ms / 2 ? 2 * window_ms + 1 : limits.max_wait_ms;
  }
  return true;
}

}  // namespace nunatak
