#include "remote/aws/aws_settings.h"

#include "kernel/base/error.h"
#include "kernel/base/text.h"
#include "kernel/metadata/properties.h"
#include "remote/credentials/settings.h"

namespace nunatak {

std::string aws_setting(const Properties& settings, const std::string& prefix,
                        std::string_view name) {
  return first_setting(settings, {str("{}.{}", prefix, name), str("client.{}", name)});
}

void check_aws_settings(const Properties& settings, const std::string& prefix) {
  for (const std::string& from : {prefix, std::string("client")}) {
    require_together(settings, {from + ".access-key-id", from + ".secret-access-key"});
  }
}

// The three come from one prefix, since a token belongs to its key.
AwsKeys given_aws_keys(const Properties& settings, const std::string& prefix) {
  const std::string from =
      text_property(settings, prefix + ".access-key-id").empty() ? "client" : prefix;
  return {text_property(settings, from + ".access-key-id"),
          text_property(settings, from + ".secret-access-key"),
          text_property(settings, from + ".session-token")};
}

AwsKeys environment_aws_keys() {
  return {first_variable({"AWS_ACCESS_KEY_ID"}), first_variable({"AWS_SECRET_ACCESS_KEY"}),
          first_variable({"AWS_SESSION_TOKEN"})};
}

std::string chosen_profile(const Properties& settings, const std::string& prefix) {
  std::string name = aws_setting(settings, prefix, "profile-name");
  if (name.empty()) name = first_variable({"AWS_PROFILE", "AWS_DEFAULT_PROFILE"});
  return name.empty() ? "default" : name;
}

// As in the AWS CLI, keys in the environment outrank AWS_PROFILE, but not a profile's setting.
bool uses_profile(const Properties& settings, const std::string& prefix) {
  return given_aws_keys(settings, prefix).id.empty() &&
         (!aws_setting(settings, prefix, "profile-name").empty() ||
          environment_aws_keys().id.empty());
}

std::string find_aws_region(const Properties& settings, const std::string& prefix) {
  std::string region = text_property(settings, prefix + ".signing-region");
  if (region.empty()) region = aws_setting(settings, prefix, "region");
  if (region.empty()) region = first_variable({"AWS_REGION", "AWS_DEFAULT_REGION"});
  if (region.empty()) {
    const auto profile = AwsProfile::find(chosen_profile(settings, prefix));
    if (profile) region = profile->value("region");
  }
  if (!region.empty() && !is_plain_name(region)) {
    fail(kInvalidArgument, "{} is not an AWS region", excerpt(region));
  }
  return region;
}

std::string aws_region(const Properties& settings, const std::string& prefix) {
  std::string region = find_aws_region(settings, prefix);
  if (region.empty()) {
    fail(kInvalidArgument, "no AWS region is known; set {}.{}region, client.region or AWS_REGION",
         prefix, prefix == "rest" ? "signing-" : "");
  }
  return region;
}

}  // namespace nunatak
