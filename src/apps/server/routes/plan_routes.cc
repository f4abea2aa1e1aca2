// Scan planning. A page's token says all that is needed to plan it, so any replica can.

#include <algorithm>

#include "apps/server/routes/routes.h"
#include "kernel/base/text.h"
#include "kernel/plan/changes.h"
#include "remote/http/url.h"
#include "remote/rest_protocol/scan_json.h"

namespace nunatak::server {
namespace {

// Each page plans all before it again, so later ones are longer.
constexpr int64_t kMinPageTasks = 10'000;
constexpr int64_t kMaxPageTasks = 100'000;
constexpr size_t kMaxPlans = 1000;
// Each task repeats the filter, since PyIceberg takes a task without one to match as a whole.
constexpr size_t kMaxRepeatedBytes = size_t{64} << 20;

struct Page {
  static std::optional<Page> parse(const std::string& token) {
    try {
      const Json json = Json::parse(from_base64(token).value_or(""));
      return Page{json["request"], json["table"].string(), json.optional_int64("snapshot"),
                  json["schema"].int32(), rest::read_count(json["skip"])};
    } catch (const Error&) {
      return std::nullopt;
    }
  }

  std::string token() const {
    JsonWriter out;
    out.begin_object().member("request", request).member("table", table_uuid);
    out.member("snapshot", snapshot_id).member("schema", schema_id).member("skip", skipped);
    return to_base64url(out.end_object().take());
  }

  Json request;
  std::string table_uuid;
  std::optional<int64_t> snapshot_id;
  int schema_id = 0;
  int64_t skipped = 0;
};

Page first_page(const TableMetadata& table, Json body) {
  const auto request = rest::PlanScanRequest::read(body);
  return rest::as_request([&] {
    const auto id = request.end_snapshot_id ? request.end_snapshot_id : request.snapshot_id;
    const Snapshot* snapshot = id ? &table.snapshot(*id) : table.head();
    if (snapshot == nullptr) return Page{std::move(body), table.uuid, {}, table.current_schema_id};
    const Schema& schema =
        request.uses_snapshot_schema ? table.schema_of(*snapshot) : table.schema();
    return Page{std::move(body), table.uuid, snapshot->id, schema.id};
  });
}

TaskSource tasks_of(const LoadedTable& table, const Page& page,
                    const rest::PlanScanRequest& asked) {
  const TableMetadata& metadata = table.metadata();
  PlanRequest request{.context = table.context, .table = table.state.metadata};
  const Snapshot* snapshot = nullptr;
  std::vector<const Snapshot*> appends;
  rest::as_request([&] {
    if (page.snapshot_id) snapshot = &metadata.snapshot(*page.snapshot_id);
    if (asked.start_snapshot_id)
      appends = snapshots_between(metadata, asked.start_snapshot_id, snapshot);
    if (!asked.filter) return;
    request.filter = rest::read_filter(*asked.filter, metadata.schema(page.schema_id).fields,
                                       asked.is_case_sensitive);
  });
  return asked.start_snapshot_id ? plan_appends(request, appends)
                                 : plan_snapshot(request, snapshot);
}

// `out` is an open object.
HttpResponse answer_with(const Call& call, const ServedTable& table, Page page, JsonWriter out) {
  const auto asked = rest::PlanScanRequest::read(page.request);
  const TaskSource source =
      tasks_of(call.service.placement.confined(call.name, table.state), page, asked);
  TaskPtr next = source();
  for (int64_t i = 0; next && i < page.skipped; ++i) next = source();
  const auto fitting = static_cast<int64_t>(kMaxRepeatedBytes / page.request.dump().size());
  const int64_t size =
      std::clamp<int64_t>(fitting, 1, std::clamp(page.skipped, kMinPageTasks, kMaxPageTasks));
  std::vector<TaskPtr> tasks;
  for (; next && std::ssize(tasks) < size; next = source()) tasks.push_back(next);
  rest::write_scan_tasks(out, table.metadata(), tasks, asked.filter);
  page.skipped += size;
  if (next) out.member("plan-tasks", std::vector{page.token()});
  return json_response(out.end_object().take());
}

JsonWriter completed() {
  JsonWriter out;
  out.begin_object().member("status", "completed");
  return out;
}

HttpResponse plan_scan(Call& call) {
  Service& service = call.service;
  const ServedPtr table = service.tables.get(call.name);
  const Page page = first_page(table->metadata(), call.json());
  const std::string id = service.runtime.random_uuid();
  if (call.body.size() <= kMaxFormBytes) {
    const std::lock_guard lock(service.plans_mutex);
    if (service.plans.size() == kMaxPlans) service.plans.clear();
    service.plans[{call.name, id}] = page.token();
  }
  return answer_with(call, *table, page, std::move(completed().member("plan-id", id)));
}

HttpResponse fetch_plan(Call& call) {
  const ServedPtr table = call.service.tables.get(call.name);
  std::optional<Page> page;
  {
    const std::lock_guard lock(call.service.plans_mutex);
    const auto found = call.service.plans.find({call.name, call.id});
    if (found != call.service.plans.end()) page = Page::parse(found->second);
  }
  if (!page || page->table_uuid != table->metadata().uuid) {
    throw Refusal(404, "NoSuchPlanIdException", "there is no plan " + excerpt(call.id));
  }
  return answer_with(call, *table, *page, completed());
}

// Another replica may have made the plan, and it holds nothing that need be freed.
HttpResponse cancel_plan(Call& call) {
  const std::lock_guard lock(call.service.plans_mutex);
  call.service.plans.erase({call.name, call.id});
  return no_content();
}

HttpResponse fetch_tasks(Call& call) {
  const ServedPtr table = call.service.tables.get(call.name);
  const auto page =
      Page::parse(rest::as_request([&] { return call.json()["plan-task"].string(); }));
  if (!page || page->table_uuid != table->metadata().uuid) {
    throw Refusal(404, "NoSuchPlanTaskException", "the plan-task is not one of this table's");
  }
  return answer_with(call, *table, *page, std::move(JsonWriter().begin_object()));
}

using enum Role;
using enum Route::Kind;
constexpr std::string_view kPlan = "/v1/namespaces/{namespace}/tables/{table}/plan/{plan-id}";
constexpr Route kRoutes[] = {
    {"POST", "/v1/namespaces/{namespace}/tables/{table}/plan", "planTableScan", kRead, kWorks,
     plan_scan},
    {"GET", kPlan, "fetchPlanningResult", kRead, kWorks, fetch_plan},
    {"DELETE", kPlan, "cancelPlanning", kRead, kReads, cancel_plan},
    {"POST", "/v1/namespaces/{namespace}/tables/{table}/tasks", "fetchScanTasks", kRead, kWorks,
     fetch_tasks},
};

}  // namespace

Routes plan_routes() { return kRoutes; }

}  // namespace nunatak::server
