#include "remote/catalogs/rest/rest_login.h"

#include <algorithm>

#include "kernel/base/error.h"
#include "kernel/base/text.h"
#include "remote/http/url.h"
#include "remote/rest_protocol/answers.h"

namespace nunatak::rest {
namespace {

constexpr int64_t kLongestMarginMs = 300'000;
constexpr int64_t kLongestLifetimeSeconds = int64_t{1} << 40;

// Some servers quote the number.
std::optional<int64_t> seconds_as_ms(const Json* json) {
  const auto seconds = json != nullptr ? parse_number<int64_t>(json->text()) : std::nullopt;
  if (!seconds) return std::nullopt;
  return 1000 * std::clamp<int64_t>(*seconds, 0, kLongestLifetimeSeconds);
}

std::optional<int64_t> jwt_expiry_ms(const std::string& token) {
  const std::vector<std::string> parts = split(token, '.');
  const auto claims = parts.size() == 3 ? from_base64(parts[1]) : std::nullopt;
  try {
    return claims ? seconds_as_ms(Json::parse(*claims).find("exp")) : std::nullopt;
  } catch (const Error&) {
    return std::nullopt;
  }
}

}  // namespace

Login::Login(const Settings& settings, Properties headers, std::shared_ptr<Transport> transport,
             std::shared_ptr<Runtime> runtime)
    : settings_(settings.login),
      retries_(settings.retries),
      headers_(std::move(headers)),
      transport_(std::move(transport)),
      runtime_(std::move(runtime)) {
  if (!settings_.token.empty()) keep(settings_.token, settings_.token_lifetime_ms);
}

std::string Login::authorization() {
  if (!settings_.basic.empty()) return "Basic " + to_base64(settings_.basic);
  const std::scoped_lock lock(mutex_);
  if (token_.empty() && settings_.gets_tokens()) fetch();
  if (runtime_->now_ms() >= renew_at_ms_) {
    try {
      fetch();
    } catch (const Error& error) {
      if (error.code() == kCancelled) throw;
      renew_at_ms_ = INT64_MAX;  // The token serves until the catalog refuses it.
    }
  }
  return token_.empty() ? "" : "Bearer " + token_;
}

bool Login::renew(const std::string& rejected) {
  if (!settings_.gets_tokens()) return authorization() != rejected;
  const std::scoped_lock lock(mutex_);
  if (rejected == "Bearer " + token_) fetch();  // Or else another thread just has.
  return true;
}

std::string Login::without_secrets(std::string text) {
  const std::scoped_lock lock(mutex_);
  return masked(std::move(text));
}

void Login::keep(std::string token, std::optional<int64_t> lifetime_ms) {
  const int64_t now_ms = runtime_->now_ms();
  if (const auto expiry_ms = jwt_expiry_ms(token); expiry_ms && !lifetime_ms) {
    lifetime_ms = *expiry_ms - now_ms;
  }
  last_token_ = std::exchange(token_, std::move(token));
  const int64_t left_ms =
      std::clamp<int64_t>(lifetime_ms.value_or(0), 0, 1000 * kLongestLifetimeSeconds);
  // If even a new token seems to have expired, it is our clock that is wrong.
  const bool is_known = lifetime_ms && (left_ms > 0 || last_token_.empty());
  renew_at_ms_ = is_known ? now_ms + left_ms - std::min(left_ms / 4, kLongestMarginMs) : INT64_MAX;
}

HttpRequest Login::token_request() const {
  HttpRequest request{"POST", settings_.token_url, headers_};
  request.headers["content-type"] = "application/x-www-form-urlencoded";
  Properties form = settings_.token_parameters;
  form["grant_type"] = "client_credentials";
  if (settings_.client_secret.empty()) {
    form["grant_type"] = "urn:ietf:params:oauth:grant-type:token-exchange";
    form["subject_token"] = token_;
    form["subject_token_type"] = "urn:ietf:params:oauth:token-type:access_token";
    request.headers["authorization"] = "Bearer " + token_;
  } else if (settings_.sends_secret_as_basic) {
    request.headers["authorization"] =
        "Basic " + to_base64(settings_.client_id + ":" + settings_.client_secret);
  } else {
    if (!settings_.client_id.empty()) form["client_id"] = settings_.client_id;
    form["client_secret"] = settings_.client_secret;
  }
  request.body = encode_query(form);
  return request;
}

void Login::fetch_from_cloud() {
  try {
    CloudToken token = settings_.cloud(runtime_);
    keep(std::move(token.text), token.expires_ms - runtime_->now_ms());
  } catch (const Error& error) {
    if (error.code() == kCancelled) throw;
    const std::string message = str("cannot get a token: {}", error.what());
    if (error.code() == kIo) throw Unsent(message);
    throw Error(kDenied, message);  // A missing file must not pass for a missing table.
  }
}

void Login::fetch() {
  if (settings_.cloud) return fetch_from_cloud();
  const std::string failure = "cannot get a token from " + Url::parse(settings_.token_url).shown();
  HttpResponse answer;
  try {
    answer = with_retries(
        *runtime_, Repeat::kHarmless, [&] { return transport_->send(token_request()); }, retries_);
  } catch (const Error& error) {
    if (error.code() != kIo) throw;
    throw Unsent(str("cannot get a token: {}", error.what()));
  }
  if (answer.status != 200) {
    const ErrorBody error = ErrorBody::parse(answer.status, answer.body);
    const std::string message = str("{}: {}", failure, masked(error.to_string()));
    if (is_transient(answer.status)) throw Unsent(message);
    throw Error(kDenied, message);
  }
  try {
    const Json json = Json::parse(answer.body);
    keep(json["access_token"].string(), seconds_as_ms(json.find("expires_in")));
  } catch (const Error&) {
    fail(kDenied, "{}: its answer has no access_token", failure);
  }
}

std::string Login::masked(std::string text) const {
  constexpr size_t kShortestSecret = 4;
  constexpr size_t kMaxLetters = 1000;
  std::vector<std::string> secrets{token_, last_token_, settings_.client_secret,
                                   to_base64(settings_.basic),
                                   settings_.basic.substr(settings_.basic.find(':') + 1)};
  for (const auto& [name, value] : headers_) secrets.push_back(value);
  for (const std::string& secret : secrets) {
    if (secret.size() < kShortestSecret) continue;
    for (size_t at = 0; (at = text.find(secret, at)) != text.npos; at += 3) {
      text.replace(at, secret.size(), "***");
    }
  }
  return printable(first_code_points(text, kMaxLetters));
}

}  // namespace nunatak::rest
