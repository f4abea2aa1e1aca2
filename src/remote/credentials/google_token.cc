#include <unistd.h>

#include "kernel/base/error.h"
#include "kernel/base/json.h"
#include "kernel/base/text.h"
#include "nunatak/file_io.h"
#include "remote/credentials/cloud_tokens.h"
#include "remote/credentials/settings.h"
#include "remote/http/digests.h"
#include "remote/http/times.h"
#include "remote/http/url.h"

namespace nunatak {
namespace {

const std::string kWholeCloud = "https://www.googleapis.com/auth/cloud-platform";
constexpr std::string_view kImpersonation = "service_account_impersonation_url";
constexpr size_t kMaxFileBytes = 1 << 20;

using Token = CloudToken;
using Scopes = std::vector<std::string>;

class TokenSource {
 public:
  explicit TokenSource(const std::shared_ptr<Runtime>& runtime)
      : runtime_(runtime), transport_(make_http_transport({}, runtime)) {}

  Token from_file(const Json& file, const Scopes& scopes) {
    const std::string& type = file["type"].string();
    if (type == "service_account") return of_service_account(file, scopes);
    if (type == "authorized_user") {
      return exchange(token_url(file), {{"grant_type", "refresh_token"},
                                        {"client_id", file["client_id"].string()},
                                        {"client_secret", file["client_secret"].string()},
                                        {"refresh_token", file["refresh_token"].string()}});
    }
    if (type == "impersonated_service_account") {
      return impersonate(file, from_file(file["source_credentials"], {kWholeCloud}), scopes);
    }
    if (type == "external_account") {
      if (file.find(kImpersonation) == nullptr) return of_external_account(file, scopes);
      return impersonate(file, of_external_account(file, {kWholeCloud}), scopes);
    }
    fail(kUnsupported, "credentials of type {} are not supported", excerpt(type));
  }

  Token from_metadata_server(const Scopes& scopes, std::string_view advice) {
    std::string host = first_variable({"GCE_METADATA_HOST"});
    if (host.empty()) host = "metadata.google.internal";
    std::string url =
        str("http://{}/computeMetadata/v1/instance/service-accounts/default/token", host);
    if (!scopes.empty()) url += "?scopes=" + url_encode(join(scopes, ","));
    try {
      return token_in(ask({"GET", url, {{"metadata-flavor", "Google"}}}, {.max_attempts = 4}));
    } catch (const Unsent&) {
      fail(kDenied, "no Google credentials were found; {}", advice);
    }
  }

 private:
  static std::string token_url(const Json& file) {
    return file.optional_string("token_uri").value_or("https://oauth2.googleapis.com/token");
  }

  std::string ask(const HttpRequest& request, const RetryPolicy& policy = {}) {
    HttpResponse answer = with_retries(
        *runtime_, Repeat::kHarmless, [&] { return transport_->send(request); }, policy);
    if (answer.status == 200) return std::move(answer.body);
    fail(is_transient(answer.status) ? kIo : kDenied, "{} gave no token, but answered {}",
         Url::parse(request.url).shown(), answer.status);
  }

  Token token_in(const std::string& body) const {
    const Json answer = Json::parse(body);
    return {
        answer["access_token"].string(),
        runtime_->now_ms() + int64_t{1000} * answer.optional_int32("expires_in").value_or(3600)};
  }

  Token exchange(const std::string& url, const Properties& form) {
    return token_in(ask({"POST",
                         url,
                         {{"content-type", "application/x-www-form-urlencoded"}},
                         encode_query(form)}));
  }

  Token of_service_account(const Json& file, const Scopes& scopes) {
    const int64_t now = runtime_->now_ms() / 1000;
    JsonWriter header;
    header.begin_object().member("alg", "RS256").member("typ", "JWT");
    header.member("kid", file.optional_string("private_key_id")).end_object();
    JsonWriter claims;
    claims.begin_object().member("iss", file["client_email"].string());
    claims.member("scope", join(scopes, " "));
    claims.member("aud", token_url(file)).member("iat", now).member("exp", now + 3600).end_object();
    std::string jwt = to_base64url(header.take()) + "." + to_base64url(claims.take());
    jwt += "." + to_base64url(sign_rs256(file["private_key"].string(), jwt));
    return exchange(token_url(file), {{"grant_type", "urn:ietf:params:oauth:grant-type:jwt-bearer"},
                                      {"assertion", jwt}});
  }

  // Workload identity federation: another provider's token is traded for Google's.
  Token of_external_account(const Json& file, const Scopes& scopes) {
    const Json& source = file["credential_source"];
    if (source.find("environment_id") != nullptr || source.find("executable") != nullptr) {
      fail(kUnsupported, "an external account's token must come from a file or a URL");
    }
    std::string subject;
    if (const auto path = source.optional_string("file")) {
      subject = make_local_io()->read_file(*path, kMaxFileBytes);
    } else {
      HttpRequest request{.url = source["url"].string()};
      if (const Json* headers = source.find("headers")) {
        for (const auto& [name, value] : headers->properties())
          request.headers[to_lower(name)] = value;
      }
      subject = ask(request);
    }
    if (const Json* format = source.find("format");
        format != nullptr && format->optional_string("type") == "json") {
      subject = Json::parse(subject)[(*format)["subject_token_field_name"].string()].string();
    }
    return exchange(file["token_url"].string(),
                    {{"grant_type", "urn:ietf:params:oauth:grant-type:token-exchange"},
                     {"requested_token_type", "urn:ietf:params:oauth:token-type:access_token"},
                     {"audience", file["audience"].string()},
                     {"scope", join(scopes, " ")},
                     {"subject_token", std::string(trim(subject))},
                     {"subject_token_type", file["subject_token_type"].string()}});
  }

  Token impersonate(const Json& file, const Token& own, const Scopes& scopes) {
    JsonWriter body;
    body.begin_object().member("scope", scopes);
    body.member("delegates", file.optional_items("delegates")).end_object();
    const Json answer = Json::parse(
        ask({"POST",
             file[kImpersonation].string(),
             {{"authorization", "Bearer " + own.text}, {"content-type", "application/json"}},
             body.take()}));
    return {answer["accessToken"].string(), parse_time_ms(answer["expireTime"].string())};
  }

  std::shared_ptr<Runtime> runtime_;
  std::shared_ptr<Transport> transport_;
};

std::string credentials_file() {
  std::string path = first_variable({"GOOGLE_APPLICATION_CREDENTIALS"});
  if (!path.empty()) return path;
  path = first_variable({"CLOUDSDK_CONFIG"});
  if (path.empty()) path = first_variable({"HOME"}) + "/.config/gcloud";
  path += "/application_default_credentials.json";
  return access(path.c_str(), F_OK) == 0 ? path : "";
}

// A parser's message might quote the text, which holds secrets.
Json parse_credentials(const std::string& text) {
  try {
    return Json::parse(text);
  } catch (const Error&) {
    fail(kInvalidArgument, "it is not JSON");
  }
}

}  // namespace

CloudToken fetch_google_token(const GoogleLogin& login, const std::shared_ptr<Runtime>& runtime,
                              std::string_view advice) {
  TokenSource source(runtime);
  const auto from_text = [&](const std::string& text) {
    return source.from_file(parse_credentials(text),
                            login.scopes.empty() ? Scopes{kWholeCloud} : login.scopes);
  };
  if (!login.json.empty())
    return at_place("Google's credentials", [&] { return from_text(login.json); });
  const std::string path = login.file.empty() ? credentials_file() : login.file;
  if (path.empty()) return source.from_metadata_server(login.scopes, advice);
  return at_place(path, [&] { return from_text(make_local_io()->read_file(path, kMaxFileBytes)); });
}

}  // namespace nunatak
