// The routes that are about the server itself.

#include "apps/server/audit.h"
#include "apps/server/idempotency.h"
#include "apps/server/routes/routes.h"
#include "remote/rest_protocol/answers.h"

namespace nunatak::server {
namespace {

HttpResponse configuration(Call& call) {
  rest::CatalogConfig config{.defaults = call.service.vending.default_settings(),
                             .idempotency_key_lifetime = kKeyLifetime};
  constexpr std::string_view kVersion = "/v1";
  for (const Route& route : all_routes()) {
    if (!route.path.starts_with(kVersion) || route.kind == Route::kOpen ||
        route.handle == configuration)
      continue;
    config.endpoints.push_back(
        str("{} /v1/{{prefix}}{}", route.method, route.path.substr(kVersion.size())));
  }
  return json_response(config.to_json());
}

HttpResponse alive(Call&) { return json_response(R"({"status":"ok"})"); }

// Anyone may ask, so only the log says why not.
HttpResponse ready(Call& call) {
  try {
    call.service.state.query("SELECT 1 FROM nunatak_accounts WHERE catalog_name = $1 LIMIT 1");
    call.service.names.namespace_properties({"default"});
  } catch (const Error& error) {
    LogLine("error", "not-ready").with("message", error.what());
    throw Refusal(503, "ServiceUnavailableException", "the catalog cannot be reached");
  }
  return alive(call);
}

HttpResponse metrics(Call& call) {
  return {
      200, {{"content-type", "text/plain; version=0.0.4"}}, call.service.metrics.to_prometheus()};
}

HttpResponse audit_log(Call& call) {
  constexpr int64_t kMaxEntries = 10'000;
  JsonWriter out;
  out.begin_object().key("entries").begin_array();
  const int64_t limit = std::min(call.count_parameter("limit", 100), kMaxEntries);
  for (const AuditEntry& entry : newest_entries(call.service.state, limit)) entry.write(out);
  return json_response(out.end_array().end_object().take());
}

using enum Role;
using enum Route::Kind;
constexpr Route kRoutes[] = {
    {"GET", "/v1/config", "getConfig", kNone, kReads, configuration},
    {"POST", "/v1/oauth/tokens", "getToken", kNone, kOpen,
     [](Call& call) { return call.service.authenticator.issue_token(call.request); }},
    {"GET", "/health", "health", kNone, kOpen, alive},
    {"HEAD", "/health", "health", kNone, kOpen, alive},
    {"GET", "/ready", "ready", kNone, kOpen, ready},
    {"HEAD", "/ready", "ready", kNone, kOpen, ready},
    {"GET", "/metrics", "metrics", kNone, kReads, metrics},
    {"GET", "/api/audit", "audit", kAdmin, kReads, audit_log},
};

}  // namespace

Routes service_routes() { return kRoutes; }

}  // namespace nunatak::server
