#include "remote/aws/aws_endpoints.h"

#include <aws/core/config/EndpointResolver.h>
#include <aws/core/endpoint/AWSPartitions.h>
#include <aws/crt/endpoints/RuleEngine.h>
#include <aws/s3/S3EndpointRules.h>
#include <aws/sts/STSEndpointRules.h>

#include "kernel/base/error.h"
#include "kernel/base/text.h"
#include "kernel/metadata/properties.h"
#include "remote/aws/aws_settings.h"
#include "remote/credentials/settings.h"

namespace nunatak {
namespace {

using Aws::Crt::ByteCursorFromCString;
using Aws::Crt::Endpoints::RuleEngine;

// For Glue and KMS, whose own rules come only with clients that we do not load.
constexpr const char* kUsualRules = R"({
  "version": "1.0",
  "parameters": {
    "Host": {"type": "String", "required": true, "documentation": ""},
    "Region": {"type": "String", "required": true, "documentation": ""},
    "UseDualStack": {"type": "Boolean", "required": true, "documentation": ""}},
  "rules": [{
    "type": "tree",
    "conditions": [{"fn": "aws.partition", "argv": [{"ref": "Region"}], "assign": "partition"}],
    "rules": [
      {"type": "endpoint",
       "conditions": [{"fn": "booleanEquals", "argv": [{"ref": "UseDualStack"}, true]}],
       "endpoint": {"url": "https://{Host}.{Region}.{partition#dualStackDnsSuffix}"}},
      {"type": "endpoint",
       "conditions": [],
       "endpoint": {"url": "https://{Host}.{Region}.{partition#dnsSuffix}"}}]}]})";

// They are never freed, since other threads may use them at exit.
const RuleEngine& rules_of(const std::string& service) {
  const auto load = [](const char* rules) {
    start_aws_runtime();
    return new RuleEngine(ByteCursorFromCString(rules),
                          ByteCursorFromCString(Aws::Endpoint::AWSPartitions::GetPartitionsBlob()));
  };
  if (service == "s3") {
    static const RuleEngine* const kS3 = load(Aws::S3::S3EndpointRules::GetRulesBlob());
    return *kS3;
  }
  if (service == "sts") {
    static const RuleEngine* const kSts = load(Aws::STS::STSEndpointRules::GetRulesBlob());
    return *kSts;
  }
  static const RuleEngine* const kUsual = load(kUsualRules);
  return *kUsual;
}

bool is_asked_for(const std::string& profile_name, const char* variable, const char* key) {
  std::string value = first_variable({variable});
  if (value.empty()) {
    if (const auto profile = AwsProfile::find(profile_name)) value = profile->value(key);
  }
  return equals_ignoring_case(value, "true");
}

}  // namespace

std::string environment_endpoint(const std::string& service) {
  return Aws::Config::EndpointResolver::EndpointSource(service, "");
}

std::string configured_endpoint(const Properties& settings, const std::string& prefix,
                                const std::string& service) {
  const std::string profile = chosen_profile(settings, prefix);
  if (!uses_profile(settings, prefix) || !AwsProfile::find(profile))
    return environment_endpoint(service);
  return Aws::Config::EndpointResolver::EndpointSource(service, profile);
}

bool is_amazons_endpoint(std::string_view url) {
  return url.empty() || url.find(".amazonaws.") != url.npos || url.find(".api.aws") != url.npos;
}

std::string regional_endpoint(const Properties& settings, const std::string& prefix,
                              const std::string& service, const std::string& region) {
  const std::string profile = chosen_profile(settings, prefix);
  const bool is_fips = is_asked_for(profile, "AWS_USE_FIPS_ENDPOINT", "use_fips_endpoint");
  const bool is_dual_stack =
      flag_property(settings, service + ".dualstack-enabled",
                    is_asked_for(profile, "AWS_USE_DUALSTACK_ENDPOINT", "use_dualstack_endpoint"));
  const std::string host = is_fips ? service + "-fips" : service;

  const RuleEngine& rules = rules_of(service);
  Aws::Crt::Endpoints::RequestContext context;
  context.AddString(ByteCursorFromCString("Host"), ByteCursorFromCString(host.c_str()));
  context.AddString(ByteCursorFromCString("Region"), ByteCursorFromCString(region.c_str()));
  context.AddBoolean(ByteCursorFromCString("UseFIPS"), is_fips);
  context.AddBoolean(ByteCursorFromCString("UseDualStack"), is_dual_stack);
  const auto outcome = rules.Resolve(context);
  if (outcome && outcome->IsEndpoint()) {
    const auto url = outcome->GetUrl();
    return {url->data(), url->size()};
  }
  const auto why = outcome ? outcome->GetError() : Aws::Crt::Optional<Aws::Crt::StringView>();
  fail(kInvalidArgument, "AWS has no endpoint for {} in {}: {}", service, excerpt(region),
       why ? std::string(why->data(), why->size()) : "its rules give none");
}

}  // namespace nunatak
