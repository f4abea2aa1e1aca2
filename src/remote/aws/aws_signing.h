// Signature Version 4, by AWS's common runtime.
#pragma once

#include <atomic>
#include <string>

#include "remote/aws/aws_sdk.h"
#include "remote/http/transport.h"

namespace nunatak {

inline const std::string kUnsignedPayload = "UNSIGNED-PAYLOAD";

// What stands for this body in a signature.
std::string payload_hash(std::string_view body);

struct SigningScope {
  std::string region;
  std::string service;
  int64_t now_ms;
};

// `payload` is a hash, or a word such as kUnsignedPayload. A request may be signed again.
void sign_v4(HttpRequest& request, const std::string& payload, const AwsKeys& keys,
             const SigningScope& scope);
// Removes the headers that signing added.
void remove_signature(HttpRequest& request);

// The time as a service has it, since AWS refuses a signature from a clock that is minutes off.
// Any thread may call it.
class ServiceClock {
 public:
  explicit ServiceClock(std::shared_ptr<Runtime> runtime) : runtime_(std::move(runtime)) {}

  int64_t now_ms() const { return runtime_->now_ms() + skew_ms_; }
  // Whether the request may have been refused for its time, which has now been corrected.
  bool correct_by(const HttpRequest& request, const HttpResponse& answer);

 private:
  std::shared_ptr<Runtime> runtime_;
  std::atomic<int64_t> skew_ms_ = 0;
};

}  // namespace nunatak
