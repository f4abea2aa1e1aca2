#include <algorithm>

#include "apps/server/routes/commits.h"
#include "kernel/base/text.h"
#include "kernel/catalog/dropped_tables.h"
#include "kernel/io/descriptor.h"
#include "kernel/io/path.h"
#include "kernel/metadata/locations.h"
#include "kernel/metadata/metadata_json.h"
#include "kernel/metadata/properties.h"
#include "kernel/retention/purge.h"
#include "remote/rest_protocol/accept.h"
#include "remote/rest_protocol/answers.h"
#include "remote/rest_protocol/create_json.h"

namespace nunatak::server {
namespace {

// One for all of the table's folders, since Java can refresh no more than one. Its prefix is the
// location where that covers them: for other paths a client has keys of its own.
std::vector<rest::StorageCredential> credentials_for(const Call& call, const TableMetadata& table) {
  const Properties keys =
      call.service.vending.keys(call.who.name, call.service.placement.fence_of(table),
                                call.who.has(Role::kWrite, call.name.space));
  if (keys.empty()) return {};
  const std::string home(without_trailing_slash(table.location));
  const bool is_all_at_home =
      std::ranges::all_of(folders_of(home, table.properties),
                          [&](const std::string& folder) { return is_below(folder + "/", home); });
  return {{is_all_at_home ? home : "s3", keys}};
}

bool wants_credentials(const Call& call) {
  return !call.service.options.vending.role.empty() && asks_for(call, "vended-credentials");
}

// Before a table is made, since a refusal afterwards would say that it was not. The keys are kept.
void require_credentials(const Call& call, const TableMetadata& table) {
  if (wants_credentials(call)) credentials_for(call, table);
}

// A table's location and metadata, and the members that `write_more` adds.
HttpResponse answer_with(const std::string& location, std::shared_ptr<const std::string> metadata,
                         const std::function<void(JsonWriter&)>& write_more = {}) {
  constexpr size_t kWorthSharing = 256 << 10;
  const bool shares = metadata->size() >= kWorthSharing;
  JsonWriter out;
  out.begin_object().key("metadata").raw(shares ? " " : std::string_view(*metadata));
  if (!location.empty()) out.member("metadata-location", location);
  if (write_more) write_more(out);
  HttpResponse response = json_response(out.end_object().take());
  if (!shares) return response;
  response.shared = std::move(metadata);
  response.shared_at = response.body.find(' ');
  return response;
}

std::shared_ptr<const std::string> json_of(const ServedPtr& table) { return {table, &table->json}; }
std::shared_ptr<const std::string> json_of(const TableMetadata& table) {
  return std::make_shared<const std::string>(to_json(table));
}

HttpResponse with_access(const Call& call, const TableState& table,
                         std::shared_ptr<const std::string> json) {
  Properties config = call.service.vending.public_settings(table.metadata->location);
  if (call.query.contains(rest::kOwnershipParameter) && !table.location.empty()) {
    const Ownership ownership = call.service.backend.ownership(call.name, table);
    config[rest::kWhyBorrowedKey] = ownership.why_borrowed;
    config[rest::kIsLinkKey] = ownership.is_link ? "true" : "false";
    config[rest::kHasTwinKey] = ownership.has_twin ? "true" : "false";
  }
  const auto credentials = wants_credentials(call) ? credentials_for(call, *table.metadata)
                                                   : std::vector<rest::StorageCredential>();
  if (credentials.empty()) {
    config.merge(signing_config(call, table));
  } else {
    // Older clients look only here.
    config.insert(credentials[0].config.begin(), credentials[0].config.end());
    if (!table.location.empty()) {
      config["client.refresh-credentials-endpoint"] =
          str("v1/namespaces/{}/tables/{}/credentials", rest::encode_namespace(call.name.space),
              rest::encode_segment(call.name.name));
    }
  }
  return answer_with(table.location, std::move(json), [&](JsonWriter& out) {
    if (!credentials.empty()) rest::write_credentials(out, credentials);
    out.member("config", config);
  });
}

HttpResponse tagged(HttpResponse response, const std::string& version) {
  response.headers["etag"] = '"' + version + '"';
  return response;
}

HttpResponse loaded(const Call& call, const ServedPtr& table) {
  return tagged(with_access(call, table->state, json_of(table)), table->version);
}

HttpResponse committed(const ServedPtr& table) {
  return tagged(answer_with(table->state.location, json_of(table)), table->version);
}

HttpResponse load_table(Call& call) {
  const bool only_refs = choice_property(call.query, "snapshots", {"all", "refs"}) == "refs";
  const ServedPtr table = call.service.tables.get(call.name);
  const std::string version = table->version + (only_refs ? "-refs" : "");
  // Credentials age even while the table stays as it is.
  if (text_property(call.request.headers, "if-none-match").find('"' + version + '"') !=
          std::string::npos &&
      !wants_credentials(call)) {
    return tagged({304}, version);
  }
  if (!only_refs) return loaded(call, table);
  TableMetadata brief = table->metadata();
  std::set<int64_t> heads;
  for (const auto& [name, ref] : brief.refs) heads.insert(ref.snapshot_id);
  std::erase_if(brief.snapshots,
                [&](const auto& snapshot) { return !heads.contains(snapshot->id); });
  return tagged(with_access(call, table->state, json_of(brief)), version);
}

HttpResponse create_table(Call& call) {
  Service& service = call.service;
  auto request = rest::CreateTableRequest::read(call.json());
  call.name.name = request.name;
  require_unused_name(call, call.name);
  const std::string uuid = service.runtime.random_uuid();
  request.updates(uuid);  // A bad definition should reserve no folder.
  request.location = service.placement.reserve(call.who, call.name, uuid, request.location);
  Updates updates = service.backend.stage_create(call.name, request.updates(uuid));
  const auto staged = std::make_shared<TableMetadata>(
      rest::as_request([&] { return apply_updates({}, "", updates, service.runtime.now_ms()); }));
  if (staged->location != request.location || staged->uuid != uuid) {
    service.placement.reserve_as_given(call.name, staged->uuid, staged->location);
  }
  service.placement.allow_change(call.who, {staged->location},
                                 folders_of(staged->location, staged->properties));
  if (!request.is_staged) {
    require_credentials(call, *staged);
    const Commit commit{{{Requirement::Kind::kCreate}}, std::move(updates)};
    return loaded(call, commit_tables(call, {{call.name, commit}})[0]);
  }
  // DuckDB writes a staged table's manifests without making their folder.
  if (const std::string folder = metadata_folder(*staged); is_local(folder)) {
    service.placement.fence_of(*staged).require(folder + "/any");
    create_folders(local_path(folder));
  }
  call.changes = {{call.name.to_string(), R"({"staged":true})"}};
  return with_access(call, {staged}, json_of(*staged));
}

HttpResponse reload_new_table(Call& call) {
  const Json body = call.json();
  const Json* is_staged = body.find("stage-create");
  if (is_staged != nullptr && is_staged->text() == "true" && !body.find("metadata-location")) {
    return create_table(call);
  }
  name_new_entry(call, body, false);
  return loaded(call, call.service.tables.get(call.name));
}

HttpResponse register_table(Call& call) {
  Service& service = call.service;
  const Json body = call.json();
  name_new_entry(call, body, false);
  const Json* overwrites = body.find("overwrite");
  if (overwrites != nullptr && overwrites->text() == "true" && service.names.has_table(call.name)) {
    fail(kUnsupported, "registering over a table is not supported; unregister it first");
  }
  const std::string file = file_to_register(call, body);
  const MetadataPtr table =
      rest::as_request([&] { return read_metadata(*service.context.io, file); });
  service.placement.allow_change(call.who, {}, folders_of(table->location, table->properties));
  require_credentials(call, *table);
  return loaded(
      call, service.tables.remember(call.name, service.backend.register_table(call.name, file)));
}

HttpResponse update_table(Call& call) {
  auto request = rest::CommitRequest::read(call.json());
  if (request.identifier && *request.identifier != call.name) {
    throw bad_request("the identifier is not that of the path");
  }
  return committed(commit_tables(call, {{call.name, std::move(request.commit)}})[0]);
}

HttpResponse reload_committed(Call& call) { return committed(call.service.tables.get(call.name)); }

HttpResponse commit_transaction(Call& call) {
  std::vector<Submission> submissions;
  for (rest::CommitRequest& one : rest::read_transaction(call.json())) {
    if (submissions.size() == kMaxTablesInCommit) {
      throw bad_request(str("a commit is past the limit of {} tables", kMaxTablesInCommit));
    }
    submissions.push_back({*one.identifier, std::move(one.commit)});
    call.changes.push_back({one.identifier->to_string()});
    call.who.require(Role::kWrite, one.identifier->space);
  }
  if (!submissions.empty()) commit_tables(call, std::move(submissions));
  return no_content();
}

HttpResponse drop_table(Call& call) {
  Service& service = call.service;
  const bool purges = flag_property(call.query, "purgeRequested", false);
  call.changes = {{call.name.to_string(), purges ? R"({"purge":true})" : "{}"}};
  const Tables::Turn turn(service.tables, {call.name});
  if (!service.names.has_table(call.name)) throw no_such(call.name);
  ServedPtr table;
  try {
    table = service.tables.get(call.name);
  } catch (const Error&) {
    if (purges) throw;  // A damaged table can still be dropped.
  }
  if (!purges) {
    drop_restorably(service.backend, service.runtime, call.name);
  } else {
    try {
      purge(service.placement.confined(call.name, table->state));
    } catch (const Error& error) {
      if (service.names.has_table(call.name)) throw;
      LogLine("warning", "purge")
          .with("table", call.name.to_string())
          .with("message", error.what());
      call.changes[0].detail = R"({"purge":true,"files-left":true})";
    }
  }
  if (table) service.placement.release(table->metadata().location);
  return no_content();
}

// Under another name no commit reaches it, whichever replica has one, so the version is the last.
HttpResponse unregister_table(Call& call) {
  Service& service = call.service;
  const Tables::Turn turn(service.tables, {call.name});
  service.tables.get(call.name);
  const TableName leaving{call.name.space,
                          "unregistered_" + to_lower(to_hex(service.runtime.random_bytes(8)))};
  service.names.rename_table(call.name, leaving);
  try {
    const ServedPtr table = service.tables.get(leaving);
    service.names.drop_table(leaving);
    return committed(table);
  } catch (const std::exception& error) {
    throw commit_unknown(
        str("the table may be left under the name {}: {}", leaving.to_string(), error.what()));
  }
}

HttpResponse load_credentials(Call& call) {
  JsonWriter out;
  rest::write_credentials(out.begin_object(),
                          credentials_for(call, call.service.tables.get(call.name)->metadata()));
  return json_response(out.end_object().take());
}

HttpResponse report_metrics(Call& call) {
  const Json report = call.json();
  const std::string kind = rest::as_request([&] { return report["report-type"].string(); });
  if (kind != "scan-report" && kind != "commit-report") {
    throw bad_request(str("the report-type {} is not known", excerpt(kind)));
  }
  entry_exists(call);
  call.service.metrics.count(str("nunatak_client_reports_total{{type=\"{}\"}}", kind));
  // Without the filter, whose values may be private.
  const Json* metrics = report.find("metrics");
  if (metrics != nullptr && call.body.size() <= kLightBodyBytes) {
    LogLine("info", kind)
        .with("principal", call.who.name)
        .with("table", call.name.to_string())
        .with_json("metrics", metrics->dump());
  }
  return no_content();
}

using enum Role;
using enum Route::Kind;
constexpr std::string_view kAll = "/v1/namespaces/{namespace}/tables";
constexpr std::string_view kOne = "/v1/namespaces/{namespace}/tables/{table}";
constexpr Route kRoutes[] = {
    {"GET", kOne, "loadTable", kRead, kReads, load_table},
    {"POST", kOne, "updateTable", kWrite, kChanges, update_table, reload_committed},
    {"HEAD", kOne, "tableExists", kRead, kReads, entry_exists},
    {"DELETE", kOne, "dropTable", kWrite, kChanges, drop_table},
    {"GET", kAll, "listTables", kRead, kReads,
     [](Call& call) { return list_entries(call, false); }},
    {"POST", kAll, "createTable", kWrite, kChanges, create_table, reload_new_table},
    {"POST", "/v1/namespaces/{namespace}/register", "registerTable", kAdmin, kChanges,
     register_table, reload_new_table},
    {"POST", "/v1/namespaces/{namespace}/tables/{table}/unregister", "unregisterTable", kAdmin,
     kChanges, unregister_table},
    {"GET", "/v1/namespaces/{namespace}/tables/{table}/credentials", "loadCredentials", kRead,
     kReads, load_credentials},
    {"POST", "/v1/namespaces/{namespace}/tables/{table}/metrics", "reportMetrics", kRead, kReads,
     report_metrics},
    {"POST", "/v1/tables/rename", "renameTable", kNone, kChanges,
     [](Call& call) { return rename_entry(call, false); }},
    {"POST", "/v1/transactions/commit", "commitTransaction", kNone, kChanges, commit_transaction},
};

}  // namespace

Routes table_routes() { return kRoutes; }

}  // namespace nunatak::server
