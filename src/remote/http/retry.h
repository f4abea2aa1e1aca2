#pragma once

#include <functional>

#include "remote/http/transport.h"

namespace nunatak {

struct RetryPolicy {
  int max_attempts = 8;
  int64_t first_wait_ms = 100;  // It doubles with each attempt.
  int64_t longest_wait_ms = 10'000;
  int64_t total_ms = 180'000;  // After which no attempt starts.
};

// The waits between the attempts at one request.
class Retries {
 public:
  explicit Retries(Runtime& runtime, const RetryPolicy& policy = {});

  // Sleeps, for at least as long as the answer's Retry-After asks. False if it is time to give up.
  bool wait(const HttpResponse& answer = {});

 private:
  Runtime& runtime_;
  RetryPolicy left_;
  int64_t started_ms_;
};

// 408, 429, 500, 502, 503 and 504.
bool is_transient(int status);

enum class Repeat {
  kHarmless,      // Retried after any transient status, and after kIo.
  kOnlyIfUnheard  // Retried only if the server certainly did nothing: after Unsent and 429.
};

// Gives the last attempt's answer, or throws what it threw. Unsent means that no attempt can have
// taken effect.
HttpResponse with_retries(Runtime& runtime, Repeat repeat,
                          const std::function<HttpResponse()>& attempt,
                          const RetryPolicy& policy = {});

}  // namespace nunatak
