#include "remote/stores/azure/azure_account.h"

#include <algorithm>

#include "kernel/base/error.h"
#include "kernel/base/text.h"
#include "kernel/metadata/properties.h"
#include "remote/credentials/cloud_tokens.h"
#include "remote/http/digests.h"
#include "remote/http/times.h"
#include "remote/http/url.h"
#include "remote/stores/bucket.h"

namespace nunatak {
namespace {

// A table's metadata can name any host, and credentials must not follow it there.
constexpr std::string_view kDomains[] = {".core.windows.net", ".core.chinacloudapi.cn",
                                         ".core.usgovcloudapi.net", ".fabric.microsoft.com"};

// Java's setting of this name is only a URL.
Properties parse_connection_string(const std::string& text) {
  if (text.starts_with("http")) return {{"blobendpoint", text}};
  Properties parts;
  for (const std::string& part : split(text, ';')) {
    const size_t equals = part.find('=');
    if (equals == part.npos) continue;
    parts[to_lower(trim(part.substr(0, equals)))] = trim(part.substr(equals + 1));
  }
  if (!text.empty() && !parts.contains("accountname") && !parts.contains("blobendpoint")) {
    fail(kInvalidArgument, "adls.connection-string must hold AccountName or BlobEndpoint");
  }
  return parts;
}

std::string with_service(std::string host, std::string_view service) {
  for (const std::string_view old : {".dfs.", ".blob."}) {
    if (const size_t at = host.find(old); at != host.npos) {
      return host.replace(at + 1, old.size() - 2, service);
    }
  }
  return host;
}

std::string decode_key(const std::string& key) {
  const auto bytes = from_base64(key);
  if (!bytes) fail(kInvalidArgument, "the Azure account key (adls.account-key) is not base64");
  return *bytes;
}

Properties fetch_token(const Properties& settings) {
  const CloudToken token = fetch_entra_token(
      {text_property(settings, "adls.tenant-id"), text_property(settings, "adls.client-id"),
       text_property(settings, "adls.client-secret")},
      "set adls.account-key, adls.sas-token or adls.anon=true");
  return {{"adls.token", token.text},
          {"adls.token-expires-at-ms", std::to_string(token.expires_ms)}};
}

std::string shared_key_signature(const HttpRequest& request, const std::string& account,
                                 const std::string& key) {
  std::string text = request.method + "\n";
  for (const std::string_view name :
       {"content-encoding", "content-language", "content-length", "content-md5", "content-type",
        "date", "if-modified-since", "if-match", "if-none-match", "if-unmodified-since", "range"}) {
    const bool is_length = name == "content-length" && !request.body.empty();
    text +=
        (is_length ? std::to_string(request.body.size()) : text_property(request.headers, name)) +
        "\n";
  }
  for (const auto& [name, value] : request.headers) {
    if (name.starts_with("x-ms-")) text += str("{}:{}\n", name, value);
  }
  const Url url = Url::parse(request.url);
  text += "/" + account + url.path;
  for (const auto& [name, value] : decode_query(url.query).value_or(Properties())) {
    text += str("\n{}:{}", name, value);
  }
  return to_base64(hmac_sha256(decode_key(key), text));
}

}  // namespace

AzureAccount::AzureAccount(const std::string& authority, const Properties& settings,
                           const std::shared_ptr<Runtime>& runtime)
    : runtime_(runtime), token_(runtime, [settings] { return fetch_token(settings); }) {
  const size_t at = authority.find('@');
  if (at != authority.npos) host_ = to_lower(authority.substr(at + 1));
  const std::string configured =
      first_setting(settings, {"adls.account-name", "adls.auth.shared-key.account.name"});
  name_ = host_.empty() ? configured : host_.substr(0, host_.find('.'));
  std::string text = for_account(settings, "adls.connection-string");
  if (text.empty() && configured.empty())
    text = first_variable({"AZURE_STORAGE_CONNECTION_STRING"});
  connection_ = parse_connection_string(text);
  if (name_.empty()) name_ = text_property(connection_, "accountname");
  if (name_.empty())
    name_ = first_variable({"AZURE_STORAGE_ACCOUNT_NAME", "AZURE_STORAGE_ACCOUNT"});
  // The same container in another account is another container.
  if (text_property(connection_, "accountname", name_) != name_) connection_.clear();
  if (name_.empty() && !connection_.contains("blobendpoint")) {
    fail(kInvalidArgument,
         "no Azure account is named; write CONTAINER@ACCOUNT.dfs.core.windows.net, "
         "or set adls.account-name");
  }
  container_url_ =
      endpoint_url("the Azure endpoint", endpoint(settings)) + "/" + authority.substr(0, at);
}

// Catalogs end a key with the host or the account that it is for.
std::string AzureAccount::for_account(const Properties& settings, const std::string& key) const {
  const std::string host = host_.empty() ? name_ + ".dfs.core.windows.net" : host_;
  return first_setting(settings, {key + "." + with_service(host, "dfs"),
                                  key + "." + with_service(host, "blob"), key + "." + name_, key});
}

std::string AzureAccount::endpoint(const Properties& settings) const {
  if (connection_.contains("blobendpoint")) return connection_.at("blobendpoint");
  const std::string scheme =
      text_property(settings, "adls.blob-storage-scheme",
                    text_property(connection_, "defaultendpointsprotocol", "https"));
  const std::string authority = text_property(settings, "adls.blob-storage-authority");
  if (authority.starts_with('.')) return str("{}://{}{}", scheme, name_, authority);
  if (!authority.empty()) return str("{}://{}/{}", scheme, authority, name_);
  std::string host = text_property(settings, "adls.account-host");
  if (host.empty() && host_.find('.') != host_.npos) {
    if (std::ranges::none_of(kDomains, [&](auto domain) { return host_.ends_with(domain); })) {
      fail(kDenied, "{} is not one of Azure's hosts; to use it, set adls.account-host", host_);
    }
    host = host_;
  }
  if (host.empty()) {
    host =
        str("{}.blob.{}", name_, text_property(connection_, "endpointsuffix", "core.windows.net"));
  }
  return str("{}://{}", scheme, with_service(host, "blob"));
}

void AzureAccount::authorize(HttpRequest& request, const Properties& settings) {
  request.headers["x-ms-date"] = format_time(runtime_->now_ms(), "%a, %d %b %Y %H:%M:%S GMT");
  request.headers.erase("authorization");
  std::string signature = for_account(settings, "adls.sas-token");
  std::string key =
      first_setting(settings, {"adls.account-key", "adls.auth.shared-key.account.key"});
  std::string token = text_property(settings, "adls.token");
  if ((signature + key + token).empty()) {
    if (flag_property(settings, "adls.anon", false)) return;
    signature = text_property(connection_, "sharedaccesssignature");
    key = text_property(connection_, "accountkey");
  }
  if ((signature + key + token).empty() && !settings.contains("adls.client-secret")) {
    signature = first_variable({"AZURE_STORAGE_SAS_TOKEN"});
    key = first_variable({"AZURE_STORAGE_ACCOUNT_KEY", "AZURE_STORAGE_KEY"});
  }
  if (!signature.empty()) {
    request.url += request.url.find('?') == std::string::npos ? '?' : '&';
    request.url += signature.substr(signature.starts_with('?') ? 1 : 0);
  } else if (!key.empty()) {
    request.headers["authorization"] =
        str("SharedKey {}:{}", name_, shared_key_signature(request, name_, key));
  } else {
    if (token.empty()) token = text_property(*token_.get(), "adls.token");
    request.headers["authorization"] = "Bearer " + token;
  }
}

void check_azure_settings(const Properties& settings) {
  // A client id alone picks a managed identity.
  if (settings.contains("adls.client-secret")) {
    require_together(settings, {"adls.client-secret", "adls.client-id", "adls.tenant-id"});
  }
  parse_connection_string(text_property(settings, "adls.connection-string"));
  decode_key(text_property(settings, "adls.account-key"));
  choice_property(settings, "adls.blob-storage-scheme", {"https", "http"});
  flag_property(settings, "adls.anon", false);
}

}  // namespace nunatak
