#include "apps/server/auth/vending.h"

#include <algorithm>

#include "apps/server/confinement/s3_requests.h"
#include "apps/server/refusal.h"
#include "apps/server/telemetry.h"
#include "kernel/base/text.h"
#include "kernel/metadata/properties.h"
#include "remote/aws/aws_endpoints.h"
#include "remote/aws/aws_settings.h"
#include "remote/aws/aws_signing.h"
#include "remote/credentials/settings.h"
#include "remote/http/url.h"

namespace nunatak::server {
namespace {

constexpr std::string_view kS3 = "s3://";
constexpr size_t kMaxKeptKeys = 10'000;

using Strings = std::vector<std::string>;

JsonWriter& begin_statement(JsonWriter& out, const char* effect, const Strings& actions,
                            const Strings& resources) {
  out.begin_object().member("Effect", effect).member("Action", actions);
  return out.member("Resource", resources);
}

// STS takes only Latin-1 in a policy, and JSON can spell the rest.
std::string in_ascii(std::string_view json) {
  std::string ascii;
  while (!json.empty()) {
    const auto point = static_cast<uint32_t>(take_code_point(json));
    if (point < 0x80) {
      ascii += static_cast<char>(point);
    } else if (point < 0x10000) {
      ascii += str("\\u{:04x}", point);
    } else {
      ascii += str("\\u{:04x}\\u{:04x}", 0xD7C0 + (point >> 10), 0xDC00 + (point & 0x3FF));
    }
  }
  return ascii;
}

void write_condition(JsonWriter& out, std::string_view key, const Strings& patterns) {
  out.key("Condition").begin_object().key("StringLike").begin_object();
  out.member(key, patterns).end_object().end_object();
}

// Each folder is "bucket/key". A policy may have 2048 characters, so this is terse.
std::string policy_for(const std::string& role, const Strings& folders, bool may_write,
                       bool is_for_aws) {
  const std::vector<std::string> role_parts = split(role, ':');
  const std::string arn = str("arn:{}:s3:::", role_parts[1] == "minio" ? "aws" : role_parts[1]);
  Strings objects;
  Strings metadata_files;
  std::map<std::string, Strings> prefixes;  // By bucket.
  for (const std::string& folder : folders) {
    objects.push_back(arn + folder + "/*");
    metadata_files.push_back(arn + folder + "/*.metadata.json*");
    const size_t slash = folder.find('/');
    prefixes[folder.substr(0, slash)].push_back(folder.substr(slash + 1) + "/*");
  }
  Strings actions{"s3:GetObject"};
  if (may_write)
    actions.insert(actions.end(), {"s3:PutObject", "s3:DeleteObject", "s3:AbortMultipartUpload"});
  JsonWriter out;
  out.begin_object().member("Version", "2012-10-17").key("Statement").begin_array();
  begin_statement(out, "Allow", actions, objects).end_object();
  // Metadata says where the table's folders are. Whoever could rewrite it could name any.
  if (may_write) begin_statement(out, "Deny", {"s3:PutObject"}, metadata_files).end_object();
  // A bucket may encrypt by default, which no setting shows. The role's own policy says which keys.
  // Look-alikes need no such statement, and MinIO refuses it.
  if (is_for_aws) {
    begin_statement(
        out, "Allow",
        may_write ? Strings{"kms:Decrypt", "kms:GenerateDataKey"} : Strings{"kms:Decrypt"}, {"*"});
    write_condition(out, "kms:ViaService", {"s3.*"});
    out.end_object();
  }
  for (const auto& [bucket, below] : prefixes) {
    begin_statement(out, "Allow", {"s3:ListBucket"}, {arn + bucket});
    write_condition(out, "s3:prefix", below);
    out.end_object();
  }
  return in_ascii(out.end_array().end_object().take());
}

// It shows in the bucket's own logs.
std::string session_name(const std::string& principal) {
  constexpr size_t kLongest = 64;
  std::string name = ("nunatak-" + principal).substr(0, kLongest);
  std::ranges::replace_if(
      name, [](char c) { return !is_letter(c) && !is_digit(c) && c != '.' && c != '@'; }, '-');
  return name;
}

// Stores that stand in for S3 answer for STS at their own endpoint.
Properties with_sts_endpoint(Properties settings) {
  if (aws_setting(settings, "s3", "sts-endpoint").empty()) {
    settings["s3.sts-endpoint"] = text_property(settings, "s3.endpoint");
  }
  return settings;
}

}  // namespace

Vending::Vending(VendingOptions options, const Properties& settings,
                 std::shared_ptr<Runtime> runtime)
    : options_(std::move(options)), settings_(settings), runtime_(std::move(runtime)) {
  const std::string region =
      text_property(settings, "s3.region", text_property(settings, "client.region"));
  if (!region.empty()) public_settings_ = {{"s3.region", region}, {"client.region", region}};
  const auto pointing_at = [&](std::string_view source, const std::string& url) {
    return Properties{
        {"s3.endpoint", endpoint_url(source, url)},
        {"s3.path-style-access", text_property(settings, "s3.path-style-access", "true")}};
  };
  if (const std::string own = text_property(settings, "s3.endpoint"); !own.empty())
    default_settings_ = pointing_at("s3.endpoint", own);
  if (!options_.public_endpoint.empty()) {
    default_settings_ = pointing_at("--public-s3-endpoint", options_.public_endpoint);
    public_settings_.insert(default_settings_.begin(), default_settings_.end());
  }
  // Or engines would write in clear. A customer's key is a secret, which they must have themselves.
  for (const char* key :
       {"s3.sse.type", "s3.sse.key", "s3.server-side-encryption", "s3.sse-kms-key-id"}) {
    if (settings.contains(key)) public_settings_[key] = settings.at(key);
  }
  if (equals_ignoring_case(text_property(settings, "s3.sse.type"), "custom"))
    public_settings_.erase("s3.sse.key");
  if (options_.role.empty() && !options_.signs) return;
  endpoint_ = text_property(settings, "s3.endpoint");
  if (endpoint_.empty()) endpoint_ = configured_endpoint(settings, "s3", "s3");
  if (!endpoint_.empty()) endpoint_ = endpoint_url("the S3 endpoint", endpoint_);
  identity_.emplace(settings, "s3", runtime_);
  // MinIO obeys headers that were not signed, and does not check the body of a batch of deletes.
  if (options_.role.empty() && !is_amazons_endpoint(endpoint_) && !options_.trusts_writers) {
    fail(kInvalidArgument,
         "a store that is not AWS's may let a writer change a signed request so that it reaches "
         "other tables; give --vend-role too, or else --trust-writers");
  }
  if (options_.role.empty()) return;
  if (!options_.role.starts_with("arn:"))
    fail(kInvalidArgument, "{} is not a role's ARN", excerpt(options_.role));
  // A client is waiting, and has retries of its own.
  sts_.emplace(with_sts_endpoint(settings), "s3", runtime_, /*max_attempts=*/2);
}

Properties Vending::public_settings(const std::string& location) const {
  return location.starts_with("s3") ? public_settings_ : Properties();
}

Properties Vending::keys(const std::string& principal, const Fence& fence, bool may_write) {
  Strings folders;
  for (const std::string& folder : std::set(fence.folders().begin(), fence.folders().end())) {
    const auto covers = [&](const std::string& other) { return is_below(folder, other); };
    if (!sts_ || !folder.starts_with(kS3) || std::ranges::any_of(fence.folders(), covers)) continue;
    if (folder.find_first_of("*?$") != folder.npos) {
      fail(kDenied, "no keys are given for {}: a policy would read it as a pattern",
           printable(folder));
    }
    folders.push_back(folder.substr(kS3.size()));
  }
  if (folders.empty()) return {};
  const std::pair key(principal,
                      policy_for(options_.role, folders, may_write, sts_.value().is_amazons()));
  std::unique_lock lock(mutex_);
  Keys keys = issued_.contains(key) ? issued_[key] : Keys();
  lock.unlock();
  if (keys.renew_at_ms <= runtime_->now_ms()) {
    keys = assume_role(principal, key.second);
    const std::lock_guard relock(mutex_);
    if (issued_.size() == kMaxKeptKeys) issued_.clear();
    issued_[key] = keys;
  }
  return keys.settings;
}

Strings Vending::endpoints_in(const std::string& region) const {
  Strings endpoints{endpoint_};
  if (endpoint_.empty()) {
    endpoints = {regional_endpoint(settings_, "s3", "s3", region),
                 regional_endpoint(settings_, "s3", "s3", "aws-global")};
  }
  if (!options_.public_endpoint.empty()) endpoints.push_back(public_settings_.at("s3.endpoint"));
  return endpoints;
}

HttpRequest Vending::sign(const std::string& principal, const Fence& fence, bool may_write,
                          const HttpRequest& asked, const std::string& region) {
  if (!is_plain_name(region)) fail(kInvalidArgument, "{} is not a region", excerpt(region));
  auto [request, payload] = confine(asked, endpoints_in(region), fence, may_write);
  // With the table's own keys, the store holds the request to its folders too.
  const AwsKeys signer = sts_ ? given_aws_keys(keys(principal, fence, may_write), "s3")
                              : identity_.value().keys(settings_);
  sign_v4(request, payload, signer, {region, "s3", runtime_->now_ms()});
  return request;
}

Vending::Keys Vending::assume_role(const std::string& principal, const std::string& policy) {
  const int64_t renew_at_ms = runtime_->now_ms() + options_.lifetime_ms / 2;
  const AwsRole role{.arn = options_.role,
                     .session_name = session_name(principal),
                     .seconds = static_cast<int>(options_.lifetime_ms / kSecondMs),
                     .policy = policy};
  try {
    return {sts_.value().assume_role(identity_.value().keys(settings_), role), renew_at_ms};
  } catch (const Error& error) {
    LogLine("error", "sts").with("message", error.what());
    throw Refusal(503, "ServiceUnavailableException",
                  "STS gave no keys; the server's log says why");
  }
}

}  // namespace nunatak::server
