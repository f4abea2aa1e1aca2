#include "remote/aws/aws_signing.h"

#include <aws/crt/DateTime.h>
#include <aws/crt/auth/Credentials.h>
#include <aws/crt/auth/Sigv4Signing.h>
#include <aws/crt/http/HttpRequestResponse.h>

#include "kernel/base/error.h"
#include "kernel/base/text.h"
#include "kernel/metadata/properties.h"
#include "remote/aws/aws.h"
#include "remote/aws/aws_identity.h"
#include "remote/aws/aws_settings.h"
#include "remote/http/digests.h"
#include "remote/http/url.h"

namespace nunatak {
namespace {

namespace crt = Aws::Crt;

crt::ByteCursor cursor(std::string_view text) {
  return crt::ByteCursorFromArray(reinterpret_cast<const uint8_t*>(text.data()), text.size());
}

std::string text_at(crt::ByteCursor bytes) {
  return {reinterpret_cast<const char*>(bytes.ptr), bytes.len};
}

std::optional<int64_t> time_in(const Properties& headers, std::string_view name) {
  const crt::DateTime time(text_property(headers, name).c_str(), crt::DateFormat::AutoDetect);
  return time ? std::optional<int64_t>(time.Millis()) : std::nullopt;
}

class SigningTransport : public Transport {
 public:
  SigningTransport(std::shared_ptr<Transport> base, Properties settings, std::string prefix,
                   std::string service, std::shared_ptr<Runtime> runtime)
      : base_(std::move(base)),
        settings_(std::move(settings)),
        prefix_(std::move(prefix)),
        service_(std::move(service)),
        runtime_(std::move(runtime)),
        clock_(runtime_) {}

  // A refused request has had no effect, so even a write may be sent again.
  HttpResponse send(const HttpRequest& request) override {
    const HttpRequest first = with_signature(request);
    HttpResponse answer = base_->send(first);
    return clock_.correct_by(first, answer) ? base_->send(with_signature(request)) : answer;
  }

 private:
  HttpRequest with_signature(HttpRequest request) {
    try {
      std::unique_lock lock(mutex_);
      if (region_.empty()) region_ = aws_region(settings_, prefix_);
      if (!identity_) identity_.emplace(settings_, prefix_, runtime_);
      lock.unlock();
      const AwsKeys keys = identity_->keys(settings_);
      sign_v4(request, payload_hash(request.body), keys, {region_, service_, clock_.now_ms()});
      return request;
    } catch (const Error& error) {
      if (error.code() == kIo) throw Unsent(error.what());
      throw;
    }
  }

  std::shared_ptr<Transport> base_;
  Properties settings_;
  std::string prefix_;
  std::string service_;
  std::shared_ptr<Runtime> runtime_;
  ServiceClock clock_;
  std::mutex mutex_;
  std::string region_;
  std::optional<AwsIdentity> identity_;
};

}  // namespace

std::string payload_hash(std::string_view body) { return to_lower(to_hex(sha256(body))); }

void remove_signature(HttpRequest& request) {
  for (const char* name :
       {"authorization", "host", "x-amz-content-sha256", "x-amz-date", "x-amz-security-token"}) {
    request.headers.erase(name);
  }
}

void sign_v4(HttpRequest& request, const std::string& payload, const AwsKeys& keys,
             const SigningScope& scope) {
  start_aws_runtime();
  remove_signature(request);
  const Url url = Url::parse(request.url);
  request.headers["host"] = url.authority();
  const auto message = std::make_shared<crt::Http::HttpRequest>();
  message->SetMethod(cursor(request.method));
  // With its origin, or a path that holds ":/", as Glue's may, would be taken for a whole URL.
  message->SetPath(cursor(url.shown() + (url.query.empty() ? "" : "?" + url.query)));
  for (const auto& [name, value] : request.headers) {
    // Proxies change it.
    if (name != "accept-encoding") message->AddHeader({cursor(name), cursor(value)});
  }

  crt::Auth::AwsSigningConfig config;
  config.SetRegion(scope.region.c_str());
  config.SetService(scope.service.c_str());
  config.SetSigningTimepoint(crt::DateTime(static_cast<uint64_t>(scope.now_ms)));
  config.SetUseDoubleUriEncode(scope.service != "s3");
  config.SetShouldNormalizeUriPath(scope.service != "s3");
  config.SetSignedBodyValue(payload.c_str());
  config.SetSignedBodyHeader(crt::Auth::SignedBodyHeaderType::XAmzContentSha256);
  const auto credentials = std::make_shared<crt::Auth::Credentials>(
      cursor(keys.id), cursor(keys.secret), cursor(keys.token), UINT64_MAX);
  if (!*credentials) fail(kDenied, "an AWS access key needs both its id and its secret");
  config.SetCredentials(credentials);

  // Given keys and a hash, it is done before it returns.
  int error = AWS_ERROR_UNKNOWN;
  crt::Auth::Sigv4HttpRequestSigner().SignRequest(message, config,
                                                  [&](const auto&, int code) { error = code; });
  if (error != AWS_ERROR_SUCCESS)
    fail(kInvalidArgument, "cannot sign a request for {}: {}", url.shown(), aws_error_str(error));
  for (size_t i = 0; i < message->GetHeaderCount(); ++i) {
    const auto header = message->GetHeader(i);
    request.headers[to_lower(text_at(header->name))] = text_at(header->value);
  }
}

bool ServiceClock::correct_by(const HttpRequest& request, const HttpResponse& answer) {
  constexpr int64_t kToleratedMs = 4 * 60'000;  // The strictest services allow five minutes.
  if (answer.status != 400 && answer.status != 401 && answer.status != 403) return false;
  const auto ours = time_in(request.headers, "x-amz-date");
  const auto theirs = time_in(answer.headers, "date");
  if (!ours || !theirs || std::abs(*theirs - *ours) <= kToleratedMs) return false;
  skew_ms_ = *theirs - runtime_->now_ms();
  return true;
}

std::shared_ptr<Transport> make_sigv4_transport(std::shared_ptr<Transport> base,
                                                const Properties& settings, std::string key_prefix,
                                                std::string service,
                                                std::shared_ptr<Runtime> runtime) {
  check_aws_settings(settings, key_prefix);
  return std::make_shared<SigningTransport>(std::move(base), settings, std::move(key_prefix),
                                            std::move(service), std::move(runtime));
}

}  // namespace nunatak
