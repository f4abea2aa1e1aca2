// Remote signing: the server signs a client's requests for a table's files in S3.

#include "apps/server/routes/routes.h"
#include "kernel/base/text.h"
#include "kernel/metadata/properties.h"
#include "remote/http/url.h"

namespace nunatak::server {
namespace {

// A staged table is not in the catalog yet, so its signer's URL says where it is to be.
constexpr std::string_view kStagedAt = "staged-at";

Fence fence_for(const Call& call) {
  Placement& placement = call.service.placement;
  if (const ServedPtr table = call.service.tables.find(call.name))
    return placement.fence_of(table->metadata());
  const std::string folder = call.parameter(kStagedAt);
  if (folder.empty()) throw no_such(call.name);
  call.who.require(Role::kWrite, call.name.space);
  if (!placement.is_reserved(call.who, call.name, folder)) throw no_such(call.name);
  return placement.fence_of({folder});
}

HttpRequest request_in(const Json& body) {
  HttpRequest request{
      body["method"].string(), body["uri"].string(), {}, body.optional_string("body").value_or("")};
  for (const Json& header : body["headers"].members())
    request.headers[to_lower(header.key())] = join(rest::read_strings(header.items()), ",");
  return request;
}

HttpResponse sign_request(Call& call) {
  if (!call.service.options.vending.signs)
    fail(kUnsupported,
         "this server signs no requests, since it was started without --remote-signing");
  const Json body = call.json();
  const HttpRequest asked = rest::as_request([&] { return request_in(body); });
  const std::string region = rest::as_request([&] { return body["region"].string(); });
  if (const Json* provider = body.find("provider"); provider != nullptr && provider->text() != "s3")
    throw bad_request(str("only requests for s3 are signed, not {}", excerpt(provider->text())));
  const HttpRequest request = call.service.vending.sign(
      call.who.name, fence_for(call), call.who.has(Role::kWrite, call.name.space), asked, region);

  JsonWriter out;
  out.begin_object().member("uri", request.url).key("headers").begin_object();
  for (const auto& [name, value] : request.headers) out.member(name, std::vector{value});
  return json_response(out.end_object().end_object().take());
}

constexpr Route kRoutes[] = {
    {"POST", "/v1/namespaces/{namespace}/tables/{table}/sign", "signRequest", Role::kRead,
     Route::kReads, sign_request},
};

}  // namespace

Routes signing_routes() { return kRoutes; }

Properties signing_config(const Call& call, const TableState& table) {
  const std::string& location = table.metadata->location;
  if (!call.service.options.vending.signs || !location.starts_with("s3") ||
      !asks_for(call, "remote-signing"))
    return {};
  std::string endpoint =
      str("v1/namespaces/{}/tables/{}/sign", rest::encode_namespace(call.name.space),
          rest::encode_segment(call.name.name));
  if (table.location.empty()) endpoint += str("?{}={}", kStagedAt, url_encode(location));
  // PyIceberg and older Javas go by the keys that came before the spec's.
  return {{"s3.remote-signing-enabled", "true"},
          {"signer.endpoint", endpoint},
          {"s3.signer.endpoint", endpoint},
          {"s3.signer", "S3V4RestSigner"},
          {"py-io-impl", "pyiceberg.io.fsspec.FsspecFileIO"}};
}

bool asks_for(const Call& call, std::string_view delegation) {
  return text_property(call.request.headers, "x-iceberg-access-delegation").find(delegation) !=
         std::string::npos;
}

}  // namespace nunatak::server
