#include "remote/aws/sts.h"

#include "kernel/base/error.h"
#include "kernel/base/text.h"
#include "remote/aws/aws_identity.h"
#include "remote/credentials/settings.h"
#include "remote/http/times.h"
#include "remote/http/url.h"
#include "remote/http/xml.h"

namespace nunatak {
namespace {

[[noreturn]] void refuse(const HttpResponse& answer) {
  std::string message;
  tolerating({kCorrupt}, [&] { message = Xml::parse(answer.body)["Error"]["Message"].text; });
  // A complaint about a signature goes on to quote the request, with its session token.
  fail(is_transient(answer.status) ? kIo : kDenied, "STS answered {}{}{}", answer.status,
       message.empty() ? "" : ": ", printable(split(message, '\n')[0]));
}

}  // namespace

Sts::Sts(const Properties& settings, std::string prefix, std::shared_ptr<Runtime> runtime)
    : prefix_(std::move(prefix)),
      runtime_(std::move(runtime)),
      transport_(make_http_transport({}, runtime_)),
      region_(find_aws_region(settings, prefix_)) {
  if (region_.empty()) region_ = "us-east-1";
  std::string url = aws_setting(settings, prefix_, "sts-endpoint");
  if (url.empty()) url = first_variable({"AWS_ENDPOINT_URL_STS", "AWS_ENDPOINT_URL"});
  if (url.empty()) url = profile_endpoint(settings, prefix_);
  if (url.empty()) url = str("sts.{}.{}", region_, aws_domain(region_));
  url_ = endpoint_url("the STS endpoint", url) + "/";
}

Properties Sts::assume_role(const AwsKeys& caller, Properties role,
                            const RetryPolicy& retries) const {
  return ask("AssumeRole", &caller, std::move(role), retries);
}

Properties Sts::assume_role_with_token(std::string token, Properties role) const {
  role["WebIdentityToken"] = std::move(token);
  return ask("AssumeRoleWithWebIdentity", nullptr, std::move(role), {});
}

Properties Sts::ask(const std::string& action, const AwsKeys* caller, Properties role,
                    const RetryPolicy& retries) const {
  std::erase_if(role, [](const auto& parameter) { return parameter.second.empty(); });
  role.insert({{"Action", action}, {"Version", "2011-06-15"}, {"RoleSessionName", "nunatak"}});
  HttpRequest request{
      "POST", url_, {{"content-type", "application/x-www-form-urlencoded"}}, encode_query(role)};
  const auto attempt = [&] {
    if (caller != nullptr) sign_v4(request, *caller, region_, "sts", runtime_->now_ms());
    HttpResponse answer = transport_->send(request);
    if (answer.status == 400 && answer.body.find("<Code>Throttling") != std::string::npos) {
      fail(kIo, "STS has too many requests");
    }
    return answer;
  };
  return at_place("cannot assume the role " + excerpt(role["RoleArn"]), [&]() -> Properties {
    const HttpResponse answer = with_retries(*runtime_, Repeat::kHarmless, attempt, retries);
    if (answer.status != 200) refuse(answer);
    const Xml root = Xml::parse(answer.body);
    const Xml& keys = root[action + "Result"]["Credentials"];
    if (keys.children.empty()) refuse(answer);
    return {{prefix_ + ".access-key-id", keys["AccessKeyId"].text},
            {prefix_ + ".secret-access-key", keys["SecretAccessKey"].text},
            {prefix_ + ".session-token", keys["SessionToken"].text},
            {prefix_ + ".session-token-expires-at-ms",
             std::to_string(parse_time_ms(keys["Expiration"].text))}};
  });
}

}  // namespace nunatak
