#include "remote/aws/aws_identity.h"

#include <map>
#include <set>

#include "kernel/base/error.h"
#include "kernel/base/text.h"
#include "nunatak/file_io.h"
#include "remote/aws/aws_settings.h"
#include "remote/aws/sts.h"
#include "remote/credentials/lease.h"
#include "remote/credentials/settings.h"

namespace nunatak {
namespace {

using Keys = std::function<AwsKeys()>;

// Picks the SDK's provider for each link of a chain of profiles. Its own chains will not do: the
// default one goes on to the machine's role, and those that assume roles take no SSO profile as a
// source, and either no credential_source or no endpoint for STS.
class Resolver {
 public:
  Resolver(Properties settings, std::string prefix, std::shared_ptr<Runtime> runtime)
      : settings_(std::move(settings)), prefix_(std::move(prefix)), runtime_(std::move(runtime)) {}

  // For settings that hold no keys.
  Keys own_keys() {
    const std::string name = chosen_profile(settings_, prefix_);
    const bool is_named =
        name != "default" || !aws_setting(settings_, prefix_, "profile-name").empty();
    if (!aws_setting(settings_, prefix_, "credentials-provider").empty())
      fail(kUnsupported,
           "the setting client.credentials-provider names a class, which cannot be loaded here");
    if (!uses_profile(settings_, prefix_)) {
      if (is_named) require_profile(name);
      return environment_aws_keys;
    }
    const auto profile = is_named ? require_profile(name) : AwsProfile::find(name);
    if (is_named || (profile && !profile->value("role_arn").empty())) return keys_of(name);
    return or_else(
        [] { return keys_from_sdk(AwsSource::kDefaultChain); },
        str("no AWS credentials were found; set {0}.access-key-id and {0}.secret-access-key{1}",
            prefix_, prefix_ == "s3" ? ", or s3.anonymous=true" : ""));
  }

  Keys assuming(const Keys& caller, const AwsRole& role) const {
    return leased([=](const Sts& sts) { return sts.assume_role(caller(), role); });
  }

 private:
  static AwsProfile require_profile(const std::string& name) {
    if (auto profile = AwsProfile::find(name)) return std::move(*profile);
    fail(kDenied, "the AWS profile {} gives no credentials: there is no such profile",
         excerpt(name));
  }

  static Keys or_else(const Keys& find, const std::string& complaint) {
    return [=] {
      AwsKeys keys = find();
      if (keys.id.empty()) fail(kDenied, "{}", complaint);
      return keys;
    };
  }

  Keys leased(const std::function<Properties(const Sts&)>& ask) const {
    const auto lease = std::make_shared<Lease>(
        runtime_, [ask, *this] { return ask(Sts(settings_, prefix_, runtime_)); });
    return [lease, prefix = prefix_] { return given_aws_keys(*lease->get(), prefix); };
  }

  Keys keys_of(const std::string& name) {
    const AwsProfile profile = require_profile(name);
    const std::string complaint = str("the AWS profile {} gives no credentials", excerpt(name));
    const AwsRole role{profile.value("role_arn"), profile.value("role_session_name"),
                       profile.value("external_id"),
                       parse_number<int>(profile.value("duration_seconds"))};
    // As a source, a profile that has keys gives them, whatever role it names too.
    const bool gives_keys = !visited_.empty() && !profile.value("aws_access_key_id").empty();
    if (role.arn.empty() || gives_keys)
      return or_else([name] { return keys_from_sdk(AwsSource::kProfile, name); }, complaint);
    if (!visited_.insert(name).second)
      fail(kDenied, "{}: its source_profile leads back to it", complaint);
    if (!profile.value("mfa_serial").empty())
      fail(kUnsupported, "{}: mfa_serial is not supported", complaint);

    if (const std::string file = profile.value("web_identity_token_file"); !file.empty()) {
      return leased([role, file](const Sts& sts) {
        constexpr size_t kMaxTokenBytes = 1 << 20;
        return sts.assume_role_with_token(
            std::string(trim(make_local_io()->read_file(file, kMaxTokenBytes))), role);
      });
    }
    if (const std::string source = profile.value("source_profile"); !source.empty())
      return assuming(keys_of(source), role);
    const std::string source = profile.value("credential_source");
    const std::map<std::string, Keys> kSources{
        {"Environment", environment_aws_keys},
        {"EcsContainer", [] { return keys_from_sdk(AwsSource::kContainer); }},
        {"Ec2InstanceMetadata", [] { return keys_from_sdk(AwsSource::kInstance); }}};
    if (!kSources.contains(source))
      fail(kDenied, "{}: its role needs a source_profile or a known credential_source", complaint);
    return assuming(or_else(kSources.at(source), str("{}: {} has none", complaint, source)), role);
  }

  Properties settings_;
  std::string prefix_;
  std::shared_ptr<Runtime> runtime_;
  std::set<std::string> visited_;
};

}  // namespace

AwsIdentity::AwsIdentity(const Properties& settings, std::string prefix,
                         const std::shared_ptr<Runtime>& runtime) {
  const auto setting = [&](std::string_view name, std::string_view javas) {
    return first_setting(settings, {str("{}.{}", prefix, name), str("client.{}", name),
                                    str("client.assume-role.{}", javas)});
  };
  const AwsRole role{setting("role-arn", "arn"), setting("role-session-name", "session-name"),
                     setting("external-id", "external-id")};
  Resolver resolver(settings, prefix, runtime);
  const AwsKeys given = given_aws_keys(settings, prefix);
  const Keys own = given.id.empty() ? resolver.own_keys() : [given] { return AwsKeys(given); };
  if (!role.arn.empty()) {
    keys_ = [assumed = resolver.assuming(own, role)](const Properties&) { return assumed(); };
    return;
  }
  keys_ = [own, prefix = std::move(prefix)](const Properties& renewed) {
    AwsKeys keys = given_aws_keys(renewed, prefix);
    return keys.id.empty() ? own() : keys;
  };
}

AwsKeys AwsIdentity::keys(const Properties& settings) const { return keys_(settings); }

}  // namespace nunatak
