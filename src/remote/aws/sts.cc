#include "remote/aws/sts.h"

#include <aws/core/auth/AWSCredentials.h>
#include <aws/core/client/DefaultRetryStrategy.h>
#include <aws/sts/STSClient.h>
#include <aws/sts/model/AssumeRoleRequest.h>
#include <aws/sts/model/AssumeRoleWithWebIdentityRequest.h>

#include "kernel/base/error.h"
#include "kernel/base/text.h"
#include "remote/aws/aws_endpoints.h"
#include "remote/aws/aws_settings.h"
#include "remote/credentials/settings.h"
#include "remote/http/url.h"

namespace nunatak {

using Aws::STS::STSClient;

Sts::Sts(const Properties& settings, std::string prefix, std::shared_ptr<Runtime> runtime,
         int max_attempts)
    : prefix_(std::move(prefix)),
      runtime_(std::move(runtime)),
      max_attempts_(max_attempts),
      region_(find_aws_region(settings, prefix_)) {
  if (region_.empty()) region_ = "us-east-1";
  std::string url = aws_setting(settings, prefix_, "sts-endpoint");
  if (url.empty()) url = configured_endpoint(settings, prefix_, "sts");
  is_amazons_ = is_amazons_endpoint(url);
  if (url.empty()) url = regional_endpoint(settings, prefix_, "sts", region_);
  url_ = endpoint_url("the STS endpoint", url);
}

template <typename Request, typename Send>
Properties Sts::ask(const AwsKeys& caller, const AwsRole& role, Request& request, Send send) const {
  constexpr int kFirstWaitMs = 100;
  Aws::STS::STSClientConfiguration options({.shouldDisableIMDS = true});
  options.region = region_;
  options.endpointOverride = url_;
  options.useFIPS = options.useDualStack = false;  // The endpoint already says.
  options.allowSystemProxy = !Url::parse(url_).is_loopback();
  options.connectTimeoutMs = HttpOptions().connect_timeout_ms;
  options.requestTimeoutMs = HttpOptions().stall_timeout_ms;
  options.retryStrategy =
      std::make_shared<Aws::Client::DefaultRetryStrategy>(max_attempts_ - 1, kFirstWaitMs);
  const STSClient client({caller.id, caller.secret, caller.token}, nullptr, options);

  request.SetRoleArn(role.arn);
  request.SetRoleSessionName(role.session_name.empty() ? "nunatak" : role.session_name);
  if (role.seconds) request.SetDurationSeconds(*role.seconds);
  if (!role.policy.empty()) request.SetPolicy(role.policy);
  request.SetContinueRequestHandler(
      [&](const auto*) { return !runtime_->interrupted || !runtime_->interrupted(); });
  const auto outcome = [&] {
    const Waiting waiting;
    return (client.*send)(request);
  }();
  if (!outcome.IsSuccess()) {
    runtime_->check_interrupt();
    const auto& error = outcome.GetError();
    const int status = static_cast<int>(error.GetResponseCode());
    // A complaint about a signature goes on to quote the request, with its session token. The SDK
    // leaves the ends of lines as XML's entities.
    const std::string& message = error.GetMessage();
    fail(error.ShouldRetry() ? kIo : kDenied, "cannot assume the role {}: STS {}: {}",
         excerpt(role.arn), status > 0 ? str("answered {}", status) : "was not reached",
         printable(message.substr(0, message.find_first_of("&\n"))));
  }
  const auto& keys = outcome.GetResult().GetCredentials();
  if (keys.GetAccessKeyId().empty())
    fail(kDenied, "cannot assume the role {}: STS gave no keys", excerpt(role.arn));
  return {
      {prefix_ + ".access-key-id", keys.GetAccessKeyId()},
      {prefix_ + ".secret-access-key", keys.GetSecretAccessKey()},
      {prefix_ + ".session-token", keys.GetSessionToken()},
      {prefix_ + ".session-token-expires-at-ms", std::to_string(keys.GetExpiration().Millis())}};
}

Properties Sts::assume_role(const AwsKeys& caller, const AwsRole& role) const {
  start_aws_sdk();
  Aws::STS::Model::AssumeRoleRequest request;
  if (!role.external_id.empty()) request.SetExternalId(role.external_id);
  return ask(caller, role, request, &STSClient::AssumeRole);
}

Properties Sts::assume_role_with_token(const std::string& token, const AwsRole& role) const {
  start_aws_sdk();
  Aws::STS::Model::AssumeRoleWithWebIdentityRequest request;
  request.SetWebIdentityToken(token);
  return ask({}, role, request, &STSClient::AssumeRoleWithWebIdentity);
}

}  // namespace nunatak
