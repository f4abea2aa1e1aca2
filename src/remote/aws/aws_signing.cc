#include "remote/aws/aws_signing.h"

#include <algorithm>

#include "kernel/base/error.h"
#include "kernel/base/text.h"
#include "kernel/metadata/properties.h"
#include "remote/aws/aws.h"
#include "remote/aws/aws_identity.h"
#include "remote/credentials/settings.h"
#include "remote/http/digests.h"
#include "remote/http/times.h"
#include "remote/http/url.h"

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

class SigningTransport : public Transport {
 public:
  SigningTransport(std::shared_ptr<Transport> base, Properties settings, std::string prefix,
                   std::string service, std::shared_ptr<Runtime> runtime)
      : base_(std::move(base)),
        settings_(std::move(settings)),
        prefix_(std::move(prefix)),
        service_(std::move(service)),
        runtime_(std::move(runtime)) {}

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
  std::shared_ptr<Runtime> runtime_;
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
    const auto profile = AwsProfile::find(chosen_profile(settings, prefix));
    if (profile) region = profile->value("region");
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

std::shared_ptr<Transport> make_sigv4_transport(std::shared_ptr<Transport> base,
                                                const Properties& settings, std::string key_prefix,
                                                std::string service,
                                                std::shared_ptr<Runtime> runtime) {
  check_aws_settings(settings, key_prefix);
  return std::make_shared<SigningTransport>(std::move(base), settings, std::move(key_prefix),
                                            std::move(service), std::move(runtime));
}

}  // namespace nunatak
