#include "apps/server/auth/oidc.h"

#define JWT_DISABLE_PICOJSON
#include <jwt-cpp/jwt.h>

#include "apps/server/refusal.h"
#include "apps/server/telemetry.h"
#include "kernel/base/json.h"
#include "kernel/base/text.h"
#include "kernel/io/path.h"
#include "remote/http/url.h"

namespace nunatak::server {
namespace {

constexpr int64_t kLeewaySeconds = 30;  // For clocks that differ.
constexpr int64_t kRefetchMs = 10 * kMinuteMs;
constexpr int64_t kStaleKeysMs = 24 * 60 * kMinuteMs;
// Anyone can send a token with an unknown key, and must not flood the provider by it.
constexpr int64_t kMinPauseMs = 2 * kSecondMs;

using Check = std::function<bool(const std::string& text, const std::string& signature)>;

template <typename Algorithm>
std::pair<const std::string, Check> check_by(const std::string& pem) {
  const Algorithm algorithm(pem);
  return {algorithm.name(), [algorithm](const std::string& text, const std::string& signature) {
            std::error_code error;
            algorithm.verify(text, signature, error);
            return !error;
          }};
}

// The key decides which algorithms may be used, never the token. None is symmetric.
std::map<std::string, Check> checks_of(const Json& key) {
  using namespace jwt::algorithm;
  const std::string& kind = key["kty"].string();
  if (kind == "RSA") {
    const std::string pem =
        jwt::helper::create_public_key_from_rsa_components(key["n"].string(), key["e"].string());
    return {check_by<rs256>(pem), check_by<rs384>(pem), check_by<rs512>(pem),
            check_by<ps256>(pem), check_by<ps384>(pem), check_by<ps512>(pem)};
  }
  const std::string curve = key.optional_string("crv").value_or("");
  if (kind != "EC" || (curve != "P-256" && curve != "P-384" && curve != "P-521")) return {};
  const std::string pem = jwt::helper::create_public_key_from_ec_components(
      curve, key["x"].string(), key["y"].string());
  if (curve == "P-256") return {check_by<es256>(pem)};
  return {curve == "P-384" ? check_by<es384>(pem) : check_by<es512>(pem)};
}

void require_private_channel(const std::string& text) {
  const Url url = Url::parse(text);
  if (url.scheme == "https" || url.is_loopback()) return;
  fail(kInvalidArgument, "keys cannot be trusted from {}, since it is not https", url.shown());
}

std::vector<std::string> one_or_many(const Json* claim) {
  if (claim == nullptr) return {};
  if (claim->kind() != Json::Kind::kArray) return {claim->string()};
  std::vector<std::string> all;
  for (const Json& item : claim->items()) all.push_back(item.string());
  return all;
}

std::optional<double> seconds_of(const Json* claim) {
  const bool is_number = claim != nullptr && claim->kind() == Json::Kind::kNumber;
  return is_number ? parse_number<double>(claim->text()) : std::nullopt;
}

}  // namespace

struct Oidc::Key {
  std::string id;
  std::map<std::string, Check> checks;
};

Oidc::Oidc(OidcOptions options, std::shared_ptr<Runtime> runtime)
    : options_(std::move(options)),
      runtime_(std::move(runtime)),
      transport_(make_http_transport({.connect_timeout_ms = 5 * kSecondMs,
                                      .stall_timeout_ms = 5 * kSecondMs,
                                      .max_response_bytes = 1 << 20},
                                     runtime_)) {
  if (options_.audience.empty()) fail(kInvalidArgument, "--oidc-issuer needs --oidc-audience");
  require_private_channel(options_.issuer);
}

std::optional<Identity> Oidc::verify(const std::string& token) {
  const std::vector<std::string> parts = split(token, '.');
  if (parts.size() != 3) return std::nullopt;
  const auto decoded = [&](size_t part) { return from_base64(parts[part]).value_or(""); };
  try {
    const Json header = Json::parse(decoded(0));
    if (header.find("crit") != nullptr) return std::nullopt;
    const auto has_signed = [&](const auto& key) {
      const auto check = key->checks.find(header["alg"].string());
      return check != key->checks.end() && check->second(parts[0] + "." + parts[1], decoded(2));
    };
    if (std::ranges::none_of(keys_named(header.optional_string("kid").value_or("")), has_signed)) {
      return std::nullopt;
    }
    const Json claims = Json::parse(decoded(1));
    const double now = static_cast<double>(runtime_->now_ms()) / kSecondMs;
    if (claims["iss"].string() != options_.issuer ||
        std::ranges::count(one_or_many(claims.find("aud")), options_.audience) == 0 ||
        seconds_of(claims.find("exp")).value_or(0) < now - kLeewaySeconds ||
        seconds_of(claims.find("nbf")).value_or(0) > now + kLeewaySeconds) {
      return std::nullopt;
    }
    return Identity{claims["sub"].string(), one_or_many(claims.find(options_.groups_claim))};
  } catch (const Error&) {
    return std::nullopt;
  }
}

Oidc::Keys Oidc::keys_named(const std::string& id) {
  std::unique_lock lock(mutex_);
  const auto has_name = [&](const auto& key) { return id.empty() || key->id == id; };
  const int64_t now_ms = runtime_->now_ms();
  const bool is_wanted = std::ranges::none_of(keys_, has_name) || now_ms > fetched_ms_ + kRefetchMs;
  if (is_wanted && now_ms > tried_ms_ + kMinPauseMs) {
    tried_ms_ = now_ms;
    // While there are keys to go by, other requests need not wait for the provider.
    if (!keys_.empty()) lock.unlock();
    std::optional<Keys> fetched;
    try {
      fetched = fetch_keys();
    } catch (const std::exception& error) {
      LogLine("error", "oidc-keys").with("message", error.what());
    }
    if (!lock.owns_lock()) lock.lock();
    if (fetched) std::tie(keys_, fetched_ms_) = std::pair(*fetched, now_ms);
  }
  if (now_ms > fetched_ms_ + kStaleKeysMs) {
    throw Refusal(503, "ServiceUnavailableException", "the OIDC provider's keys cannot be fetched");
  }
  Keys named;
  std::ranges::copy_if(keys_, std::back_inserter(named), has_name);
  return named;
}

Oidc::Keys Oidc::fetch_keys() const {
  const auto fetch = [&](const std::string& url) {
    require_private_channel(url);
    const HttpResponse response = transport_->send({.url = url});
    if (response.status != 200) fail(kIo, "{} answered {}", url, response.status);
    return Json::parse(response.body);
  };
  const Json provider =
      fetch(str("{}/.well-known/openid-configuration", without_trailing_slash(options_.issuer)));
  const Json published = fetch(provider["jwks_uri"].string());
  Keys keys;
  for (const Json& key : published["keys"].items()) {
    if (key.optional_string("use").value_or("sig") != "sig") continue;
    keys.push_back(std::make_shared<Key>(key.optional_string("kid").value_or(""), checks_of(key)));
  }
  return keys;
}

}  // namespace nunatak::server
