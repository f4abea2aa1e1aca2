// Whose credentials sign a request to AWS.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "remote/aws/aws_signing.h"
#include "remote/credentials/lease.h"

namespace nunatak {

// From the settings, the environment or a profile, with any roles that they name assumed. A profile
// that is named gives the credentials or fails: the machine's own role never stands in for it.
class AwsIdentity {
 public:
  AwsIdentity(const Properties& settings, std::string prefix,
              const std::shared_ptr<Runtime>& runtime);

  // `settings` may have been renewed since the first.
  AwsKeys keys(const Properties& settings) const;

 private:
  std::function<AwsKeys(const Properties&)> keys_;
};

// The one that the settings or the environment name, or "default".
std::string chosen_profile(const Properties& settings, const std::string& prefix);

// The endpoint_url of the profile that the credentials come from; empty if there is none.
std::string profile_endpoint(const Properties& settings, const std::string& prefix);

// The rest is the SDK's, which each of these starts if it needs it.

// Its sections of the credentials file and the configuration file together.
struct AwsProfile {
  static std::optional<AwsProfile> find(const std::string& name);

  std::function<std::string(const char* key)> value;
};

enum class AwsSource { kDefaultChain, kProfile, kContainer, kInstance };

// Empty if it finds none. A profile gives its own keys, those of its process, or those of SSO.
AwsKeys keys_from_sdk(AwsSource source, const std::string& profile = "");

}  // namespace nunatak
