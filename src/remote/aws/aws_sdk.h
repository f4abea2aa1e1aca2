// The AWS SDK, which is started at its first use and never shut down.
#pragma once

#include <functional>
#include <optional>
#include <string>

namespace nunatak {

// Only its common runtime, which signs and resolves endpoints. It starts no thread.
void start_aws_runtime();
void start_aws_sdk();

// Its sections of the credentials file and the configuration file together.
struct AwsProfile {
  // Starts the SDK only if one of those files exists.
  static std::optional<AwsProfile> find(const std::string& name);

  std::function<std::string(const char* key)> value;
};

struct AwsKeys {
  std::string id;
  std::string secret;
  std::string token;
};

enum class AwsSource { kDefaultChain, kProfile, kContainer, kInstance };

// Empty if it finds none. A profile gives its own keys, those of its process, or those of SSO.
AwsKeys keys_from_sdk(AwsSource source, const std::string& profile = "");

}  // namespace nunatak
