#include "remote/catalogs/rest/rest_signing.h"

#include "kernel/base/text.h"
#include "kernel/io/path.h"
#include "kernel/metadata/properties.h"
#include "remote/credentials/settings.h"
#include "remote/http/url.h"

namespace nunatak::rest {
namespace {

const std::string kEnabled = "s3.remote-signing-enabled";

std::string usual_path(Client& client, const TableName& name, const Properties& config) {
  const bool is_before_spec = !first_setting(config, {"s3.signer", "s3.signer.uri"}).empty() &&
                              !client.offers("POST", route_of(name) + "/sign");
  if (is_before_spec) return "v1/aws/s3/sign";
  return client.route_url({"POST", route_of(name) + "/sign", name})
      .substr(url_setting(client.properties(), "uri").size());
}

std::string signer_url(Client& client, const TableName& name, const Properties& config) {
  std::string url = first_setting(config, {"signer.endpoint", "s3.signer.endpoint"});
  if (url.empty()) url = usual_path(client, name, config);
  if (!url.starts_with("http://") && !url.starts_with("https://")) {
    std::string base = first_setting(config, {"signer.uri", "s3.signer.uri"});
    if (base.empty()) base = url_setting(client.properties(), "uri");
    url = str("{}/{}", without_trailing_slash(base), url.substr(url.starts_with('/') ? 1 : 0));
  }
  const Url parsed = at_place("the catalog's signer", [&] { return Url::parse(url); });
  if (client.uri().starts_with("https:") && parsed.scheme != "https")
    fail(kDenied, "{} names the signer {}, without TLS", client.uri(), parsed.shown());
  return url;
}

}  // namespace

Properties signer_settings(Client& client, const TableName& name, Properties config,
                           const Properties& signing) {
  const std::string tables_token = text_property(config, "token");
  const Properties& given = client.given();
  config.insert(client.properties().begin(), client.properties().end());
  if (!flag_property(config, kEnabled, config.contains("s3.signer"))) return {};
  if (!flag_property(given, kEnabled, true)) return {{kEnabled, "false"}};
  if (!first_setting(config, {"s3.access-key-id", "client.access-key-id"}).empty()) return {};

  const Settings own = Settings::read(given);
  if (own.signs) {
    fail(kUnsupported,
         "the catalog offers remote signing, which is not supported with a SigV4 login; set "
         "{}=false to use your own credentials",
         kEnabled);
  }
  Properties signer = signing;
  const std::string authorization =
      tables_token.empty() ? client.authorization() : "Bearer " + tables_token;
  if (!authorization.empty()) signer.try_emplace("header.authorization", authorization);
  for (const auto& [header, value] : headers_in(config))
    signer.try_emplace("header." + header, value);
  signer["url"] = signer_url(client, name, config);
  signer["ssl.cabundle"] = own.http.ca_file;
  signer["ssl.client.cert"] = own.http.client_certificate_file;
  signer["ssl.client.key"] = own.http.client_key_file;

  Properties settings{{kEnabled, "true"}};
  for (const auto& [key, value] : signer) settings["s3.signer." + key] = value;
  return settings;
}

}  // namespace nunatak::rest
