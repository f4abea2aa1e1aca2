#include "remote/catalogs/rest/rest_settings.h"

#include <unistd.h>

#include <algorithm>

#include "kernel/base/error.h"
#include "kernel/base/text.h"
#include "kernel/metadata/properties.h"
#include "remote/credentials/settings.h"
#include "remote/http/url.h"

namespace nunatak::rest {
namespace {

// Environment variables spell "_" as "-".
std::string first_of(const Properties& all, std::initializer_list<std::string> keys) {
  for (std::string key : keys) {
    if (all.contains(key)) return all.at(key);
    std::ranges::replace(key, '_', '-');
    if (all.contains(key)) return all.at(key);
  }
  return "";
}

std::string required(const Properties& all, std::initializer_list<std::string> keys) {
  std::string value = first_of(all, keys);
  if (value.empty()) fail(kInvalidArgument, "a REST catalog needs the setting '{}'", *keys.begin());
  return value;
}

std::string file_setting(const Properties& all, std::string_view key) {
  std::string path = text_property(all, key);
  if (!path.empty() && access(path.c_str(), R_OK) != 0) {
    fail(kInvalidArgument, "the setting '{}' must name a file that can be read", key);
  }
  return path;
}

std::string checked_url(const std::string& text, std::string_view key) {
  at_place(str("the setting '{}'", key), [&] { Url::parse(text); });
  return text;
}

HttpOptions read_http(const Properties& all) {
  HttpOptions http;
  http.connect_timeout_ms =
      size_property(all, "rest.client.connection-timeout-ms", http.connect_timeout_ms);
  http.stall_timeout_ms =
      size_property(all, "rest.client.socket-timeout-ms", http.stall_timeout_ms);
  const std::string bundle = to_lower(text_property(all, "ssl.cabundle"));
  if (bundle == "false") {
    fail(kUnsupported, "certificates are always checked; let 'ssl.cabundle' name the authority");
  }
  if (bundle != "true") http.ca_file = file_setting(all, "ssl.cabundle");
  http.client_certificate_file = file_setting(all, "ssl.client.cert");
  http.client_key_file = file_setting(all, "ssl.client.key");
  return http;
}

LoginSettings read_oauth(const Properties& all, const std::string& uri) {
  LoginSettings login{.token = text_property(all, "token"),
                      .token_lifetime_ms = number_property(all, "token-expires-in-ms")};
  if (!first_of(all, {"auth.oauth2.client_id", "auth.oauth2.client_secret"}).empty()) {
    login.client_id = required(all, {"auth.oauth2.client_id"});
    login.client_secret = required(all, {"auth.oauth2.client_secret"});
    login.token_url =
        checked_url(required(all, {"auth.oauth2.token_url"}), "auth.oauth2.token_url");
    login.sends_secret_as_basic = true;
    const std::string scope = text_property(all, "auth.oauth2.scope");
    if (!scope.empty()) login.token_parameters["scope"] = scope;
    return login;
  }
  const std::string credential = text_property(all, "credential");
  const size_t colon = credential.find(':');
  if (colon != credential.npos) login.client_id = credential.substr(0, colon);
  login.client_secret = credential.substr(colon + 1);
  login.token_url = checked_url(text_property(all, "oauth2-server-uri", uri + "/v1/oauth/tokens"),
                                "oauth2-server-uri");
  login.token_parameters["scope"] = "catalog";
  for (const char* key : {"scope", "audience", "resource"}) {
    if (all.contains(key)) login.token_parameters[key] = all.at(key);
  }
  return login;
}

std::vector<std::string> scopes_in(const std::string& list) {
  std::vector<std::string> scopes;
  for (const std::string& scope : split(list, ',')) {
    if (!trim(scope).empty()) scopes.emplace_back(trim(scope));
  }
  return scopes;
}

LoginSettings read_google(const Properties& all) {
  const GoogleLogin google{
      first_of(all, {"auth.google.credentials_path", "gcp.auth.credentials-path"}),
      text_property(all, "gcp.auth.credentials-json"),
      scopes_in(first_of(all, {"auth.google.scopes", "gcp.auth.scopes"}))};
  if (!google.file.empty() && !google.json.empty())
    fail(kInvalidArgument, "'gcp.auth.credentials-json' cannot be set beside a credentials path");
  return {.cloud = [google](const std::shared_ptr<Runtime>& runtime) {
    return fetch_google_token(google, runtime,
                              "set GOOGLE_APPLICATION_CREDENTIALS or auth.google.credentials_path");
  }};
}

// PyIceberg hands every other key to Azure's Python library, where it may pick who logs in.
LoginSettings read_entra(const Properties& all) {
  for (const auto& [key, value] : settings_below(all, "auth.entra.")) {
    if (key != "scopes" && key != "managed_identity_client_id" &&
        key != "managed-identity-client-id")
      fail(kUnsupported, "the setting {} is not supported", excerpt("auth.entra." + key));
  }
  const EntraLogin entra{.client_id = first_of(all, {"auth.entra.managed_identity_client_id"}),
                         .scopes = scopes_in(text_property(all, "auth.entra.scopes"))};
  return {.cloud = [entra](const std::shared_ptr<Runtime>&) {
    return fetch_entra_token(
        entra, "run az login, or set AZURE_TENANT_ID, AZURE_CLIENT_ID and AZURE_CLIENT_SECRET");
  }};
}

}  // namespace

Settings Settings::read(const Properties& all) {
  Settings settings{url_setting(all, "uri"), read_http(all)};
  const int64_t retries = number_property(all, "rest.client.max-retries").value_or(5);
  settings.retries.max_attempts = 1 + static_cast<int>(std::clamp<int64_t>(retries, 0, 1000));
  size_property(all, "rest-page-size", 1);

  const std::string type = to_lower(first_of(all, {"auth.type", "rest.auth.type"}));
  settings.signs = type == "sigv4" || flag_property(all, "rest.sigv4-enabled", false);
  if (settings.signs && settings.http.ca_file.empty())
    settings.http.ca_file = first_variable({"AWS_CA_BUNDLE"});
  if (type == "basic") {
    settings.login.basic = required(all, {"auth.basic.username", "rest.auth.basic.username"}) +
                           ":" + required(all, {"auth.basic.password", "rest.auth.basic.password"});
  } else if (type.empty() || type == "oauth2" || type == "legacyoauth2" || type == "sigv4") {
    settings.login = read_oauth(all, settings.uri);
    if (type == "oauth2" && settings.login.token.empty() && settings.login.client_secret.empty()) {
      required(all, {"credential"});
    }
  } else if (type == "google" || type == "org.apache.iceberg.gcp.auth.googleauthmanager") {
    settings.login = read_google(all);
  } else if (type == "entra") {
    settings.login = read_entra(all);
  } else if (type != "none" && type != "noop") {
    fail(kUnsupported,
         "the auth.type {} is not supported, only oauth2, basic, sigv4, google, entra and none",
         excerpt(type));
  }
  return settings;
}

std::string url_setting(const Properties& all, std::string_view key) {
  const Url url = Url::parse(checked_url(required(all, {std::string(key)}), key));
  const std::string& text = all.find(key)->second;
  if (text.find_first_of("?#") != text.npos ||
      text.find('@') < text.find('/', url.scheme.size() + 3)) {
    fail(kInvalidArgument, "the setting '{}' cannot hold a user, a password or a query", key);
  }
  const std::string path = encode_path(url.path);
  return url.origin() + path.substr(0, path.find_last_not_of('/') + 1);
}

std::string encode_path(std::string_view path) {
  constexpr std::string_view kKept = "%/:@,=+";
  std::string encoded;
  for (const char& c : path) {
    encoded += kKept.find(c) != kKept.npos ? std::string(1, c) : url_encode({&c, 1});
  }
  return encoded;
}

Properties headers_in(const Properties& all) {
  constexpr std::string_view kPrefix = "header.";
  Properties headers;
  for (const auto& [key, value] : all) {
    if (key.starts_with(kPrefix)) headers[to_lower(key.substr(kPrefix.size()))] = value;
  }
  return headers;
}

}  // namespace nunatak::rest
