#include "remote/stores/s3/remote_signer.h"

#include "kernel/base/error.h"
#include "kernel/base/json.h"
#include "kernel/base/text.h"
#include "kernel/metadata/properties.h"
#include "remote/aws/aws_settings.h"
#include "remote/aws/aws_signing.h"
#include "remote/http/url.h"

namespace nunatak {
namespace {

constexpr std::string_view kHeaders = "s3.signer.header.";

// The store's proxy and authorities are not the catalog's.
Tuning for_catalog(Tuning tuning, const Properties& settings) {
  tuning.http.proxy.clear();
  tuning.http.ca_file = text_property(settings, "s3.signer.ssl.cabundle");
  tuning.http.client_certificate_file = text_property(settings, "s3.signer.ssl.client.cert");
  tuning.http.client_key_file = text_property(settings, "s3.signer.ssl.client.key");
  return tuning;
}

std::string describe(const HttpRequest& request, const std::string& region,
                     const Properties& settings) {
  JsonWriter out;
  out.begin_object().member("region", region).member("method", request.method);
  out.member("uri", request.url).member("provider", "s3").key("headers").begin_object();
  for (const auto& [name, value] : request.headers) out.member(name, std::vector{value});
  out.end_object().member("properties", settings_below(settings, "s3.signer.property."));
  // The catalog must see which objects a batch deletes.
  if (request.method == "POST" && Url::parse(request.url).query == "delete")
    out.member("body", request.body);
  return out.end_object().take();
}

// Some servers quote the token that they refuse, and then their words are left out.
std::string reason_in(const HttpResponse& answer, const Properties& settings) {
  std::string message;
  tolerating({kCorrupt}, [&] { message = Json::parse(answer.body)["error"]["message"].string(); });
  for (const auto& [name, value] : settings_below(settings, kHeaders)) {
    constexpr size_t kShortestSecret = 4;
    const std::string secret = value.substr(value.find(' ') + 1);
    if (secret.size() >= kShortestSecret && message.find(secret) != message.npos) return "";
  }
  return message.empty() ? "" : ": " + printable(first_code_points(message, 500));
}

void apply_signature(const std::string& body, HttpRequest& request) {
  const Json answer = Json::parse(body);
  for (const Json& header : answer["headers"].members()) {
    std::vector<std::string> values;
    for (const Json& value : header.items()) values.push_back(value.string());
    request.headers[to_lower(header.key())] = join(values, ",");
  }
  request.headers.erase("cache-control");  // It is about the signature, and S3 would store it.
  request.url = answer["uri"].string();
}

}  // namespace

bool RemoteSigner::is_chosen(const Properties& settings) {
  return flag_property(settings, "s3.remote-signing-enabled", settings.contains("s3.signer")) &&
         given_aws_keys(settings, "s3").id.empty();
}

RemoteSigner::RemoteSigner(const BucketSetup& setup, const Properties& settings)
    : lease_(setup.lease),
      tuning_(for_catalog(setup.tuning, settings)),
      link_(tuning_, setup.link.runtime) {
  const std::string kind = text_property(settings, "s3.signer", "S3V4RestSigner");
  if (kind != "S3V4RestSigner")
    fail(kUnsupported, "the s3.signer {} is not supported, only S3V4RestSigner", excerpt(kind));
  if (!settings.contains("s3.signer.url")) {
    fail(kUnsupported,
         "remote signing (s3.signer, s3.remote-signing-enabled) serves only the files of a REST "
         "catalog's tables");
  }
}

HttpResponse RemoteSigner::ask(const HttpRequest& request, const std::string& region,
                               const Properties& settings) const {
  HttpRequest asking{"POST", text_property(settings, "s3.signer.url"),
                     settings_below(settings, kHeaders), describe(request, region, settings)};
  asking.headers["content-type"] = "application/json";
  // What cleans up after an interrupt needs signatures too.
  if (link_.runtime->interrupted && link_.runtime->interrupted())
    return link_.steady_transport->send(asking);
  return with_retries(
      *link_.runtime, Repeat::kHarmless, [&] { return link_.transport->send(asking); },
      tuning_.retry);
}

void RemoteSigner::sign(HttpRequest& request, const std::string& region) const {
  remove_signature(request);
  Lease::Settings settings = lease_->get();
  HttpResponse answer = ask(request, region, *settings);
  if ((answer.status == 401 || answer.status == 419) && lease_->renew_refused(settings)) {
    settings = lease_->get();
    answer = ask(request, region, *settings);
  }
  // Not even a 404 says anything of the object.
  if (answer.status != 200) {
    fail(is_transient(answer.status) ? kIo : kDenied, "the catalog did not sign, but answered {}{}",
         answer.status, reason_in(answer, *settings));
  }
  if (!tolerating({kCorrupt}, [&] { apply_signature(answer.body, request); }))
    fail(kIo, "the catalog's answer holds no signature");
}

}  // namespace nunatak
