#include "remote/catalogs/rest/rest_planning.h"

#include <algorithm>

#include "kernel/base/parallel.h"
#include "kernel/base/text.h"
#include "kernel/metadata/properties.h"
#include "remote/catalogs/rest/rest_grants.h"
#include "remote/rest_protocol/request.h"
#include "remote/rest_protocol/scan_json.h"

namespace nunatak::rest {
namespace {

struct Planner {
  std::vector<TaskPtr> operator()(const CatalogPlanRequest& request) const {
    const Json plan = completed(ask("POST", "/plan", plan_request_json(request, metadata())));
    if (auto credentials = read_credentials(plan); !credentials.empty()) {
      TableAnswer granted = table;
      granted.credentials = std::move(credentials);
      grant_access(storage, client, name, granted);
    }
    std::vector<TaskPtr> tasks;
    std::set<std::string> seen;
    for (std::vector<Json> pages{plan}; !pages.empty();) {
      std::vector<std::string> more;
      for (const Json& page : pages) {
        at_place(deed(), [&] {
          std::ranges::move(read_scan_tasks(page, metadata(), request.schema->fields),
                            std::back_inserter(tasks));
          for (std::string& part : read_strings(page.optional_items("plan-tasks"))) {
            if (!seen.insert(part).second) fail(kCorrupt, "a part of the plan comes twice");
            more.push_back(std::move(part));
          }
        });
      }
      pages.assign(more.size(), Json());
      parallel_for(client->runtime(), more.size(), [&](size_t i) {
        JsonWriter out;
        pages[i] = ask("POST", "/tasks",
                       out.begin_object().member("plan-task", more[i]).end_object().take());
      });
    }
    return tasks;
  }

  Json completed(Json plan) const {
    constexpr int64_t kPatienceMs = 300'000;
    Runtime& runtime = client->runtime();
    const std::string id = plan.optional_string("plan-id").value_or("");
    const int64_t started_ms = runtime.now_ms();
    for (int64_t pause_ms = 20; plan["status"].string() == "submitted";
         pause_ms = std::min<int64_t>(2 * pause_ms, 1000)) {
      if (runtime.now_ms() - started_ms > kPatienceMs) {
        tolerating({kUnsupported, kIo},
                   [&] { client->ask(call("DELETE", "/plan/{plan-id}", "", id)); });
        fail(kIo, "cannot {}: the catalog has not finished in five minutes", deed());
      }
      runtime.sleep_ms(pause_ms);
      runtime.check_interrupt();
      plan = ask("GET", "/plan/{plan-id}", "", id);
    }
    if (const std::string& status = plan["status"].string(); status != "completed") {
      fail(kIo, "cannot {}: the plan's status is {}; {}", deed(), excerpt(status),
           client->describe({200, {}, plan.dump()}));
    }
    return plan;
  }

  Call call(std::string method, std::string_view tail, std::string body, std::string id) const {
    return {.method = std::move(method),
            .route = route_of(name) + std::string(tail),
            .name = name,
            .body = std::move(body),
            .token = text_property(table.config, "token"),
            .plan_id = std::move(id)};
  }

  Json ask(std::string method, std::string_view tail, std::string body, std::string id = "") const {
    return client->parsed(
        client->ask(call(std::move(method), tail, std::move(body), std::move(id))), deed(),
        [](Json json) { return json; });
  }

  std::string deed() const { return "plan a scan of " + name.to_string(); }
  const TableMetadata& metadata() const { return *table.state.metadata; }

  std::shared_ptr<Client> client;
  RestStorage storage;
  TableName name;
  TableAnswer table;
};

}  // namespace

decltype(ReadRules::plan) catalog_planner(std::shared_ptr<Client> client, RestStorage storage,
                                          TableName name, TableAnswer table) {
  return Planner{std::move(client), std::move(storage), std::move(name), std::move(table)};
}

}  // namespace nunatak::rest
