#include "remote/credentials/lease.h"

#include <algorithm>

#include "kernel/base/error.h"
#include "kernel/base/text.h"

namespace nunatak {
namespace {

constexpr int64_t kMarginMs = 5 * 60'000;
constexpr int64_t kMinPauseMs = 500;

int64_t expiry_of(const Properties& settings) {
  int64_t soonest = INT64_MAX;
  for (const auto& [key, value] : settings) {
    if (key.find("-expires-at") == key.npos) continue;
    soonest = std::clamp<int64_t>(parse_number<int64_t>(value).value_or(INT64_MAX), 0, soonest);
  }
  return soonest;
}

// Short leases are renewed halfway.
int64_t time_to_renew(int64_t now_ms, int64_t expires_ms) {
  return now_ms +
         std::max({kMinPauseMs, (expires_ms - now_ms) / 2, expires_ms - now_ms - kMarginMs});
}

Properties fetch(const Lease::Renew& renew) {
  try {
    return renew();
  } catch (const Error& error) {
    // These would be taken to mean the file that the credentials are for.
    const ErrorCode code = error.code();
    if (code != kNotFound && code != kAlreadyExists && code != kCorrupt) throw;
    throw Error(kDenied, error.what());
  }
}

}  // namespace

void Lease::hold(Properties settings) {
  expires_ms_ = expiry_of(settings);
  renew_at_ms_ = time_to_renew(runtime_->now_ms(), expires_ms_);
  if (settings_ && *settings_ == settings) return;
  settings_ = std::make_shared<const Properties>(std::move(settings));
}

void Lease::replace(Properties settings, Renew renew) {
  const std::lock_guard lock(mutex_);
  renew_ = std::move(renew);
  hold(std::move(settings));
}

void Lease::renew_unless_changed(const Settings& old) {
  const std::lock_guard one_at_a_time(renewing_);
  std::unique_lock lock(mutex_);
  if (settings_ != old || !renew_) return;
  const Renew renew = renew_;
  lock.unlock();
  Properties fresh = fetch(renew);
  lock.lock();
  hold(std::move(fresh));
}

Lease::Settings Lease::get() {
  std::unique_lock lock(mutex_);
  const int64_t now_ms = runtime_->now_ms();
  if (!renew_ || now_ms < renew_at_ms_) return settings_;
  const Settings old = settings_;
  const bool still_serves = now_ms < expires_ms_;
  // Other threads go on meanwhile, and a failure is tried again later.
  if (still_serves) renew_at_ms_ = std::min(expires_ms_, time_to_renew(now_ms, expires_ms_));
  lock.unlock();
  try {
    renew_unless_changed(old);
  } catch (const Error& error) {
    if (!still_serves || error.code() == kCancelled) throw;
  }
  lock.lock();
  return settings_;
}

bool Lease::renew_refused(const Settings& refused) {
  renew_unless_changed(refused);
  const std::lock_guard lock(mutex_);
  return settings_ != refused;
}

}  // namespace nunatak
