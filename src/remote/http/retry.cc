#include "remote/http/retry.h"

#include <curl/curl.h>

#include <algorithm>

#include "kernel/base/error.h"
#include "kernel/base/text.h"

namespace nunatak {
namespace {

// Retry-After is a number of seconds, or a date.
int64_t wait_asked_ms(const HttpResponse& answer, int64_t now_ms) {
  const auto header = answer.headers.find("retry-after");
  if (header == answer.headers.end()) return 0;
  if (const auto seconds = parse_number<uint32_t>(header->second)) return *seconds * int64_t{1000};
  return std::max<int64_t>(0, curl_getdate(header->second.c_str(), nullptr) * 1000 - now_ms);
}

}  // namespace

Retries::Retries(Runtime& runtime, const RetryPolicy& policy)
    : runtime_(runtime), left_(policy), started_ms_(runtime.now_ms()) {}

bool Retries::wait(const HttpResponse& answer) {
  const int64_t now_ms = runtime_.now_ms();
  const int64_t window_ms = std::min(left_.first_wait_ms, left_.longest_wait_ms);
  const auto jitter_ms = static_cast<int64_t>(runtime_.random() % uint64_t(window_ms / 2 + 1));
  const int64_t wait_ms = std::max(window_ms / 2, wait_asked_ms(answer, now_ms)) + jitter_ms;
  if (--left_.max_attempts <= 0 || now_ms - started_ms_ + wait_ms > left_.total_ms) return false;
  left_.first_wait_ms = 2 * window_ms;
  runtime_.sleep_ms(wait_ms);
  return true;
}

bool is_transient(int status) {
  return status == 408 || status == 429 || status == 500 || (status >= 502 && status <= 504);
}

HttpResponse with_retries(Runtime& runtime, Repeat repeat,
                          const std::function<HttpResponse()>& attempt, const RetryPolicy& policy) {
  const bool is_harmless = repeat == Repeat::kHarmless;
  bool was_heard = false;
  for (Retries retries(runtime, policy);;) {
    HttpResponse answer;
    try {
      answer = attempt();
    } catch (const Unsent& error) {
      if (retries.wait()) continue;
      if (was_heard) throw Error(kIo, error.what());
      throw;
    } catch (const Error& error) {
      was_heard = true;
      if (error.code() == kIo && is_harmless && retries.wait()) continue;
      throw;
    }
    was_heard = was_heard || answer.status != 429;
    const bool is_worth_it = is_harmless ? is_transient(answer.status) : answer.status == 429;
    if (!is_worth_it || !retries.wait(answer)) return answer;
  }
}

}  // namespace nunatak
