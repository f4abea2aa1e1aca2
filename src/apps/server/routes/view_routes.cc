#include "apps/server/routes/routes.h"
#include "kernel/metadata/locations.h"
#include "kernel/metadata/metadata_json.h"
#include "remote/rest_protocol/accept.h"
#include "remote/rest_protocol/answers.h"
#include "remote/rest_protocol/create_json.h"

namespace nunatak::server {
namespace {

ViewState view_of(const Call& call) {
  auto view = call.service.backend.load_view(call.name);
  if (!view) throw no_such(call.name);
  return std::move(*view);
}

std::vector<std::string> folders_of_view(const ViewMetadata& view) {
  return folders_of(view.location, view.properties);
}

bool commit_view(const Call& call, const std::vector<std::string>& folders,
                 const std::string& base_location, const ViewMetadata& next) {
  Placement& placement = call.service.placement;
  // With no location at all, the catalog is another server, which will choose one.
  if (folders_of_view(next) != std::vector<std::string>{""}) {
    placement.allow_change(call.who, folders, folders_of_view(next));
    const std::string folder =
        metadata_folder({.location = next.location, .properties = next.properties});
    placement.roots().require(folder);
    refuse_file_in_the_way(folder);
  }
  return call.service.backend.commit_view(call.name, base_location, next);
}

HttpResponse load_view(Call& call) { return json_response(rest::view_answer_json(view_of(call))); }

HttpResponse create_view(Call& call) {
  Placement& placement = call.service.placement;
  auto request = rest::CreateViewRequest::read(call.json());
  call.name = {call.name.space, request.name, true};
  const Tables::Turn turn(call.service.tables, {call.name});
  require_unused_name(call, call.name);
  ViewMetadata view =
      rest::as_request([&] { return request.metadata(call.service.runtime.random_uuid()); });
  view.location = placement.reserve(call.who, call.name, view.uuid, request.location);
  if (!view.location.empty()) placement.redeem(call.who, call.name, view.uuid, view.location);
  if (!commit_view(call, {view.location}, "", view)) {
    require_unused_name(call, call.name);
    throw commit_failed("another view had this name for a moment");
  }
  return load_view(call);
}

HttpResponse replace_view(Call& call) {
  const auto request = rest::ViewCommitRequest::read(call.json());
  if (request.identifier && std::tie(request.identifier->space, request.identifier->name) !=
                                std::tie(call.name.space, call.name.name)) {
    throw bad_request("the identifier is not that of the path");
  }
  const Tables::Turn turn(call.service.tables, {call.name});
  const auto attempt = [&] {
    const ViewState base = view_of(call);
    const ViewMetadata next =
        rest::accept_view_commit(base.metadata, request, call.service.runtime.now_ms());
    return to_json(next) == to_json(base.metadata) ||
           commit_view(call, folders_of_view(base.metadata), base.location, next);
  };
  if (!retry_commit(call.service.runtime, kCommitRetries, attempt))
    throw commit_failed("other commits kept coming first");
  return load_view(call);
}

HttpResponse drop_view(Call& call) {
  const Tables::Turn turn(call.service.tables, {call.name});
  entry_exists(call);
  call.service.names.drop_table(call.name);
  return no_content();
}

HttpResponse register_view(Call& call) {
  const Json body = call.json();
  name_new_entry(call, body, true);
  const std::string file = file_to_register(call, body);
  const ViewMetadata view = rest::as_request(
      [&] { return parse_view(read_metadata_text(*call.service.context.io, file)); });
  call.service.placement.allow_change(call.who, {}, folders_of_view(view));
  call.service.backend.register_view(call.name, file);
  return load_view(call);
}

using enum Role;
using enum Route::Kind;
constexpr std::string_view kAll = "/v1/namespaces/{namespace}/views";
constexpr std::string_view kOne = "/v1/namespaces/{namespace}/views/{view}";
constexpr Route kRoutes[] = {
    {"GET", kAll, "listViews", kRead, kReads, [](Call& call) { return list_entries(call, true); }},
    {"POST", kAll, "createView", kWrite, kChanges, create_view},
    {"GET", kOne, "loadView", kRead, kReads, load_view},
    {"HEAD", kOne, "viewExists", kRead, kReads, entry_exists},
    {"POST", kOne, "replaceView", kWrite, kChanges, replace_view},
    {"DELETE", kOne, "dropView", kWrite, kChanges, drop_view},
    {"POST", "/v1/views/rename", "renameView", kNone, kChanges,
     [](Call& call) { return rename_entry(call, true); }},
    {"POST", "/v1/namespaces/{namespace}/register-view", "registerView", kAdmin, kChanges,
     register_view},
};

}  // namespace

Routes view_routes() { return kRoutes; }

}  // namespace nunatak::server
