#include "apps/server/dispatcher.h"

#include <chrono>

#include "apps/server/audit.h"
#include "apps/server/idempotency.h"
#include "kernel/metadata/properties.h"

namespace nunatak::server {
namespace {

constexpr int kLargeBodiesAtOnce = 4;
constexpr int kWorkersAtOnce = 4;

using Place = std::unique_ptr<std::counting_semaphore<>, void (*)(std::counting_semaphore<>*)>;

Place take_place(std::counting_semaphore<>& places, bool is_needed) {
  if (is_needed) places.acquire();
  return {is_needed ? &places : nullptr,
          [](std::counting_semaphore<>* taken) { taken->release(); }};
}

HttpResponse failure_of(const Call& call) {
  const Refusal refusal = current_refusal();
  if (refusal.status >= 500) {
    LogLine("error", "failure").with("principal", call.who.name).with("message", refusal.what());
  }
  return error_response(refusal);
}

}  // namespace

Dispatcher::Dispatcher(Service& service)
    : service_(service), large_bodies_(kLargeBodiesAtOnce), workers_(kWorkersAtOnce) {}

HttpResponse Dispatcher::answer(const Incoming& request) {
  const auto start = std::chrono::steady_clock::now();
  Call call{service_, request};
  const Route* route = nullptr;
  HttpResponse response;
  try {
    route = &find_route(request);
    response = admit_and_run(*route, call);
  } catch (const std::exception&) {
    response = failure_of(call);
    if (response.status == 403 && !call.who.name.empty()) audit(*route, call, 403);
  }
  response.headers["cache-control"] = "no-store";
  response.headers["x-content-type-options"] = "nosniff";

  const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
  const std::string_view name = route != nullptr ? route->name : "unknown";
  service_.metrics.record(name, response.status, taken.count());
  if (service_.options.logs_requests || response.status == 401 || response.status >= 500) {
    // Without the query, where a careless client may have put a secret.
    LogLine("info", "request")
        .with("route", name)
        .with("path", request.target.substr(0, request.target.find('?')))
        .with("principal", call.who.name)
        .with("address", request.address)
        .with("status", response.status)
        .with("microseconds", static_cast<int64_t>(taken.count() * 1e6));
  }
  return response;
}

HttpResponse Dispatcher::admit_and_run(const Route& route, Call& call) {
  const Incoming& request = call.request;
  service_.authenticator.check_origin(request);
  if (route.kind != Route::kOpen) call.who = service_.authenticator.identify(request);
  read_target(route, call);
  if (route.kind == Route::kOpen) return route.handle(call);
  call.who.require(route.role, call.name.space);
  call.body = request.read_body(kMaxBodyBytes);
  const Place for_body = take_place(large_bodies_, call.body.size() > kLightBodyBytes);
  const Place for_work = take_place(workers_, route.kind == Route::kWorks);
  if (route.kind != Route::kChanges) return route.handle(call);

  const auto run = [&] {
    HttpResponse response;
    try {
      response = route.handle(call);
    } catch (const std::exception&) {
      response = failure_of(call);
    }
    // Other refusals changed nothing, and lost races are many.
    if (response.status < 400 || response.status == 403 || response.status >= 500) {
      audit(route, call, response.status);
    }
    return response;
  };
  const std::string key = text_property(request.headers, "idempotency-key");
  if (key.empty()) return run();
  KeyedRequest keyed{call.who.name, key,
                     str("{} {}\n{}", request.method, request.target, call.body), run};
  if (route.reload != nullptr) keyed.reload = [&] { return route.reload(call); };
  return run_once(service_.state, service_.runtime, keyed);
}

void Dispatcher::audit(const Route& route, const Call& call, int status) const {
  const std::string named =
      call.name.name.empty() ? format_name(call.name.space) : call.name.to_string();
  for (const auto& [target, detail] :
       call.changes.empty() ? std::vector{Call::Change{named}} : call.changes) {
    record(service_.state, {service_.runtime.now_ms(), call.who.name, call.request.address,
                            std::string(route.name), target, status, detail});
  }
}

}  // namespace nunatak::server
