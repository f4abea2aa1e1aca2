#include "storage/aws_signing.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "metadata/properties.h"
#include "net/url.h"
#include "storage/aws.h"
#include "storage/digests.h"
#include "storage/settings.h"
#include "storage/sts.h"
#include "storage/times.h"

namespace nunatak {
namespace {

std::string hex(std::string_view bytes) { return to_lower(to_hex(bytes)); }

std::string canonical_query(const std::string& query) {
  const auto recode = [](const std::string& text) {
    return url_encode(url_decode(text, true).value_or(text));
  };
  std::vector<std::pair<std::string, std::string>> pairs;
  for (const std::string& pair : split(query, '&')) {
    const size_t equals = pair.find('=');
    if (pair.empty()) continue;
    pairs.emplace_back(recode(pair.substr(0, equals)),
                       equals == pair.npos ? "" : recode(pair.substr(equals + 1)));
  }
  std::ranges::sort(pairs);
  std::string text;
  for (const auto& [key, value] : pairs)
    text += str("{}{}={}", text.empty() ? "" : "&", key, value);
  return text;
}

std::string with_single(char repeated, std::string_view text) {
  std::string single;
  for (const char c : text) {
    if (c != repeated || !single.ends_with(c)) single += c;
  }
  return single;
}

// The three come from one prefix, since a token belongs to its key.
AwsKeys given_keys(const Properties& settings, const std::string& prefix) {
  const std::string from =
      text_property(settings, prefix + ".access-key-id").empty() ? "client" : prefix;
  return {text_property(settings, from + ".access-key-id"),
          text_property(settings, from + ".secret-access-key"),
          text_property(settings, from + ".session-token")};
}

// Starting the SDK takes long, so what would come first in its chain is looked at here.
AwsKeys keys_at_hand(const Properties& settings, const std::string& prefix) {
  AwsKeys keys = given_keys(settings, prefix);
  if (!keys.id.empty() || !aws_setting(settings, prefix, "profile-name").empty()) return keys;
  return {first_variable({"AWS_ACCESS_KEY_ID"}), first_variable({"AWS_SECRET_ACCESS_KEY"}),
          first_variable({"AWS_SESSION_TOKEN"})};
}

AwsKeys own_keys(const Properties& settings, const std::string& prefix) {
  AwsKeys keys = keys_at_hand(settings, prefix);
  const std::string profile = aws_setting(settings, prefix, "profile-name");
  if (keys.id.empty()) keys = keys_from_sdk(profile);
  if (!keys.id.empty()) return keys;
  if (!profile.empty()) fail(kDenied, "the AWS profile {} gives no credentials", excerpt(profile));
  fail(kDenied, "no AWS credentials were found; set {0}.access-key-id and {0}.secret-access-key{1}",
       prefix, prefix == "s3" ? ", or s3.anonymous=true" : "");
}

class SigningTransport : public Transport {
 public:
  SigningTransport(std::shared_ptr<Transport> base, Properties settings, std::string prefix,
                   std::string service)
      : base_(std::move(base)),
        settings_(std::move(settings)),
        prefix_(std::move(prefix)),
        service_(std::move(service)) {}

  HttpResponse send(const HttpRequest& request) override {
    HttpRequest signed_request = request;
    try {
      sign(signed_request);
    } catch (const Error& error) {
      if (error.code() == kIo) throw Unsent(error.what());
      throw;
    }
    return base_->send(signed_request);
  }

 private:
  void sign(HttpRequest& request) {
    {
      const std::lock_guard lock(mutex_);
      if (region_.empty()) region_ = aws_region(settings_, prefix_);
      if (!identity_) identity_.emplace(settings_, prefix_, runtime_);
    }
    sign_v4(request, identity_->keys(settings_), region_, service_, runtime_->now_ms());
  }

  std::shared_ptr<Transport> base_;
  Properties settings_;
  std::string prefix_;
  std::string service_;
  std::shared_ptr<Runtime> runtime_ = std::make_shared<Runtime>();
  std::mutex mutex_;
  std::string region_;
  std::optional<AwsIdentity> identity_;
};

}  // namespace

std::string aws_setting(const Properties& settings, const std::string& prefix,
                        std::string_view name) {
  return first_setting(settings, {str("{}.{}", prefix, name), str("client.{}", name)});
}

void check_aws_settings(const Properties& settings, const std::string& prefix) {
  for (const std::string& from : {prefix, std::string("client")}) {
    require_together(settings, {from + ".access-key-id", from + ".secret-access-key"});
  }
}

std::string find_aws_region(const Properties& settings, const std::string& prefix) {
  std::string region = text_property(settings, prefix + ".signing-region");
  if (region.empty()) region = aws_setting(settings, prefix, "region");
  if (region.empty()) region = first_variable({"AWS_REGION", "AWS_DEFAULT_REGION"});
  if (region.empty()) {
    region = aws_profile_value(aws_setting(settings, prefix, "profile-name"), "region");
  }
  if (!region.empty() && !is_plain_name(region)) {
    fail(kInvalidArgument, "{} is not an AWS region", excerpt(region));
  }
  return region;
}

std::string aws_region(const Properties& settings, const std::string& key_prefix) {
  std::string region = find_aws_region(settings, key_prefix);
  if (region.empty()) {
    fail(kInvalidArgument, "no AWS region is known; set {}.{}region, client.region or AWS_REGION",
         key_prefix, key_prefix == "rest" ? "signing-" : "");
  }
  return region;
}

std::string aws_domain(std::string_view region) {
  return region.starts_with("cn-") ? "amazonaws.com.cn" : "amazonaws.com";
}

void sign_v4(HttpRequest& request, const AwsKeys& keys, const std::string& region,
             const std::string& service, int64_t now_ms) {
  const Url url = Url::parse(request.url);
  const bool is_s3 = service == "s3";
  const std::string time = format_time(now_ms, "%Y%m%dT%H%M%SZ");
  Properties& headers = request.headers;
  // A signed MD5 already vouches for the body, and saves a second pass over it.
  const std::string payload =
      is_s3 && headers.contains("content-md5") ? "UNSIGNED-PAYLOAD" : hex(sha256(request.body));
  headers.erase("authorization");
  headers.erase("x-amz-security-token");
  if (!keys.token.empty()) headers["x-amz-security-token"] = keys.token;
  headers["host"] = url.authority();
  headers["x-amz-content-sha256"] = payload;
  headers["x-amz-date"] = time;

  std::vector<std::string> names;
  std::string lines;
  for (const auto& [name, value] : headers) {
    if (name == "user-agent" || name == "accept-encoding") continue;  // Proxies change them.
    names.push_back(name);
    lines += str("{}:{}\n", name, with_single(' ', trim(value)));
  }
  // Every service but S3 encodes the path a second time.
  const std::string path = is_s3 ? url.path : url_encode(with_single('/', url.path), true);
  const std::string canonical = join(
      {request.method, path, canonical_query(url.query), lines, join(names, ";"), payload}, "\n");

  const std::vector<std::string> scope{time.substr(0, 8), region, service, "aws4_request"};
  std::string key = "AWS4" + keys.secret;
  for (const std::string& part : scope) key = hmac_sha256(key, part);
  const std::string signature = hmac_sha256(
      key, join({"AWS4-HMAC-SHA256", time, join(scope, "/"), hex(sha256(canonical))}, "\n"));
  headers["authorization"] =
      str("AWS4-HMAC-SHA256 Credential={}/{}, SignedHeaders={}, Signature={}", keys.id,
          join(scope, "/"), join(names, ";"), hex(signature));
}

AwsIdentity::AwsIdentity(const Properties& settings, std::string prefix,
                         const std::shared_ptr<Runtime>& runtime)
    : prefix_(std::move(prefix)) {
  const auto setting = [&](std::string_view name, std::string_view javas) {
    return first_setting(settings, {str("{}.{}", prefix_, name), str("client.{}", name),
                                    str("client.assume-role.{}", javas)});
  };
  Properties source = settings;
  Properties role{{"RoleArn", setting("role-arn", "arn")},
                  {"RoleSessionName", setting("role-session-name", "session-name")},
                  {"ExternalId", setting("external-id", "external-id")}};
  // The SDK's chain does not follow a profile to its source.
  if (role["RoleArn"].empty() && keys_at_hand(settings, prefix_).id.empty()) {
    const std::string profile = aws_setting(settings, prefix_, "profile-name");
    const std::string source_profile = aws_profile_value(profile, "source_profile");
    if (source_profile.empty()) return;
    source[prefix_ + ".profile-name"] = source_profile;
    role = {{"RoleArn", aws_profile_value(profile, "role_arn")},
            {"RoleSessionName", aws_profile_value(profile, "role_session_name")},
            {"ExternalId", aws_profile_value(profile, "external_id")}};
  }
  if (role["RoleArn"].empty()) return;
  role_.emplace(runtime, [=, this] {
    return Sts(source, prefix_, runtime).assume_role(own_keys(source, prefix_), role);
  });
}

AwsKeys AwsIdentity::keys(const Properties& settings) {
  return role_ ? given_keys(*role_->get(), prefix_) : own_keys(settings, prefix_);
}

std::shared_ptr<Transport> make_sigv4_transport(std::shared_ptr<Transport> base,
                                                const Properties& settings, std::string key_prefix,
                                                std::string service) {
  check_aws_settings(settings, key_prefix);
  return std::make_shared<SigningTransport>(std::move(base), settings, std::move(key_prefix),
                                            std::move(service));
}

}  // namespace nunatak
