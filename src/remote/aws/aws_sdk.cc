#include "remote/aws/aws_sdk.h"

#include <aws/auth/auth.h>
#include <aws/core/Aws.h>
#include <aws/core/auth/AWSCredentialsProviderChain.h>
#include <aws/core/auth/GeneralHTTPCredentialsProvider.h>
#include <aws/core/auth/SSOCredentialsProvider.h>
#include <aws/core/config/ConfigAndCredentialsCacheManager.h>
#include <aws/core/http/curl/CurlHttpClient.h>
#include <aws/core/http/standard/StandardHttpRequest.h>
#include <unistd.h>

#include "kernel/base/error.h"
#include "kernel/base/text.h"
#include "remote/credentials/settings.h"
#include "remote/http/authorities.h"

namespace nunatak {
namespace {

class ProfileChain : public Aws::Auth::AWSCredentialsProviderChain {
 public:
  explicit ProfileChain(const char* name) {
    AddProvider(std::make_shared<Aws::Auth::ProfileConfigFileAWSCredentialsProvider>(name));
    AddProvider(std::make_shared<Aws::Auth::ProcessCredentialsProvider>(name));
    AddProvider(std::make_shared<Aws::Auth::SSOCredentialsProvider>(name));
    // The first reads only the credentials file.
    AddProvider(std::make_shared<Aws::Auth::SimpleAWSCredentialsProvider>(
        Aws::Config::GetCachedConfigProfile(name).GetCredentials()));
  }
};

using Provider = std::unique_ptr<Aws::Auth::AWSCredentialsProvider>;

Provider make_provider(AwsSource source, const std::string& profile) {
  const auto variable = [](const char* name) {
    return Aws::String(first_variable({str("AWS_CONTAINER_{}", name).c_str()}).c_str());
  };
  switch (source) {
    case AwsSource::kProfile: return std::make_unique<ProfileChain>(profile.c_str());
    case AwsSource::kInstance:
      return std::make_unique<Aws::Auth::InstanceProfileCredentialsProvider>();
    case AwsSource::kContainer:
      return std::make_unique<Aws::Auth::GeneralHTTPCredentialsProvider>(
          variable("CREDENTIALS_RELATIVE_URI"), variable("CREDENTIALS_FULL_URI"),
          variable("AUTHORIZATION_TOKEN"), variable("AUTHORIZATION_TOKEN_FILE"));
    case AwsSource::kDefaultChain: break;
  }
  return std::make_unique<Aws::Auth::DefaultAWSCredentialsProviderChain>();
}

bool has_file(const char* variable, const char* usual) {
  std::string file = first_variable({variable});
  if (file.empty()) file = first_variable({"HOME"}) + usual;
  return access(file.c_str(), R_OK) == 0;
}

// As the SDK's own, but trusting this machine's authorities.
class HttpClients : public Aws::Http::HttpClientFactory {
 public:
  void InitStaticState() override { Aws::Http::CurlHttpClient::InitGlobalState(); }

  std::shared_ptr<Aws::Http::HttpClient> CreateHttpClient(
      const Aws::Client::ClientConfiguration& given) const override {
    Aws::Client::ClientConfiguration options = given;
    if (options.caFile.empty()) options.caFile = first_variable({"AWS_CA_BUNDLE"}).c_str();
    if (options.caFile.empty()) options.caFile = system_ca_file().c_str();
    return std::make_shared<Aws::Http::CurlHttpClient>(options);
  }

  std::shared_ptr<Aws::Http::HttpRequest> CreateHttpRequest(
      const Aws::String& uri, Aws::Http::HttpMethod method,
      const Aws::IOStreamFactory& streams) const override {
    return CreateHttpRequest(Aws::Http::URI(uri), method, streams);
  }

  std::shared_ptr<Aws::Http::HttpRequest> CreateHttpRequest(
      const Aws::Http::URI& uri, Aws::Http::HttpMethod method,
      const Aws::IOStreamFactory& streams) const override {
    auto request = std::make_shared<Aws::Http::Standard::StandardHttpRequest>(uri, method);
    request->SetResponseStreamFactory(streams);
    return request;
  }
};

// It is never destroyed or shut down: at exit, that would race with threads that still use it, and
// in a forked child it would wait for threads that are gone.
class Sdk {
 public:
  static Sdk& started() {
    static Sdk* const kSdk = new Sdk();
    return *kSdk;
  }

  Aws::Auth::AWSCredentialsProvider& provider(AwsSource source, const std::string& profile) {
    const std::lock_guard lock(mutex_);
    auto& provider = providers_[{source, profile}];
    if (!provider) provider = make_provider(source, profile);
    return *provider;
  }

 private:
  Sdk() {
    start_aws_runtime();
    Aws::SDKOptions options;
    options.ioOptions.clientBootstrap_create_fn = [this] {
      constexpr size_t kHosts = 8;
      constexpr size_t kSecondsKept = 30;
      Aws::Crt::Io::EventLoopGroup loop(1);
      Aws::Crt::Io::DefaultHostResolver resolver(loop, kHosts, kSecondsKept);
      return bootstrap_ = std::make_shared<Aws::Crt::Io::ClientBootstrap>(loop, resolver);
    };
    options.httpOptions.httpClientFactory_create_fn = [] {
      return std::make_shared<HttpClients>();
    };
    Aws::InitAPI(options);
  }

  std::shared_ptr<Aws::Crt::Io::ClientBootstrap> bootstrap_;
  std::mutex mutex_;
  std::map<std::pair<AwsSource, std::string>, Provider> providers_;
};

}  // namespace

void start_aws_runtime() {
  static std::once_flag once;
  std::call_once(once, aws_auth_library_init, aws_default_allocator());
}

void start_aws_sdk() { Sdk::started(); }

AwsKeys keys_from_sdk(AwsSource source, const std::string& profile) {
  if (source == AwsSource::kInstance &&
      equals_ignoring_case(first_variable({"AWS_EC2_METADATA_DISABLED"}), "true"))
    return {};
  const Aws::Auth::AWSCredentials found =
      Sdk::started().provider(source, profile).GetAWSCredentials();
  return {found.GetAWSAccessKeyId().c_str(), found.GetAWSSecretKey().c_str(),
          found.GetSessionToken().c_str()};
}

std::optional<AwsProfile> AwsProfile::find(const std::string& name) {
  if (!has_file("AWS_CONFIG_FILE", "/.aws/config") &&
      !has_file("AWS_SHARED_CREDENTIALS_FILE", "/.aws/credentials"))
    return std::nullopt;
  Sdk::started();
  const Aws::String own(name.c_str());
  if (!Aws::Config::HasCachedCredentialsProfile(own) && !Aws::Config::HasCachedConfigProfile(own))
    return std::nullopt;
  return AwsProfile{[own](const char* key) {
    const Aws::String value = Aws::Config::GetCachedCredentialsProfile(own).GetValue(key);
    return std::string(
        (value.empty() ? Aws::Config::GetCachedConfigValue(own, key) : value).c_str());
  }};
}

}  // namespace nunatak
