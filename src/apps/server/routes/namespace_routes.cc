#include <algorithm>

#include "apps/server/routes/routes.h"
#include "kernel/base/text.h"
#include "kernel/metadata/properties.h"
#include "remote/rest_protocol/answers.h"

namespace nunatak::server {
namespace {

const std::string kLocation = "location";

// Trino puts a new table below this property, and fails without it.
HttpResponse describe(const Call& call, Properties properties) {
  if (!properties.contains(kLocation)) {
    const std::string folder = call.service.placement.folder_of(call.name.space);
    if (!folder.empty()) properties[kLocation] = folder;
  }
  JsonWriter out;
  out.begin_object().member("namespace", call.name.space).member("properties", properties);
  return json_response(out.end_object().take());
}

// Some catalogs ignore the letter case of keys, or have other keys for the same thing.
void check_location(const Call& call, const Properties& set) {
  for (const auto& [key, value] : set) {
    const std::string lower = to_lower(key);
    if (!lower.ends_with(kLocation) && !lower.ends_with("locationuri")) continue;
    call.who.require(Role::kAdmin, {});
    if (lower == kLocation) call.service.placement.roots().require(value + "/table");
  }
}

HttpResponse list_namespaces(Call& call) {
  Namespace space = rest::split_namespace(call.parameter("parent"));
  if (!space.empty()) {
    if (!call.who.sees(space)) call.who.require(Role::kRead, space);
    require_namespace(call, space);
  }
  std::vector<std::string> names;
  for (const Namespace& child : call.service.names.child_namespaces(space)) {
    if (call.who.sees(child)) names.push_back(child.back());
  }
  space.emplace_back();
  return page_of(call, "namespaces", names, [&](JsonWriter& out, const std::string& name) {
    space.back() = name;
    out.value(space);
  });
}

HttpResponse create_namespace(Call& call) {
  const Json body = call.json();
  const Namespace& space = call.name.space =
      rest::as_request([&] { return rest::read_namespace(body["namespace"]); });
  call.who.require(Role::kAdmin, space);
  const Properties properties =
      rest::as_request([&] { return rest::read_string_map(body.find("properties")); });
  rest::encode_namespace(space);  // Throws if no URL can name it.
  if (format_name(space).size() > kMaxNameBytes) {
    throw bad_request(str("a namespace's name is past the limit of {} bytes", kMaxNameBytes));
  }
  check_location(call, properties);
  try {
    call.service.names.create_namespace(space, properties);
  } catch (const Error& error) {
    if (error.code() != kAlreadyExists) throw;
    fail(kAlreadyExists, "Namespace already exists: {}", format_name(space));
  }
  return describe(call, properties);
}

Properties properties_of(const Call& call) {
  auto properties = call.service.names.namespace_properties(call.name.space);
  if (!properties) throw no_such(call.name.space);
  return without_notes(std::move(*properties));
}

HttpResponse load_namespace(Call& call) {
  Properties properties = properties_of(call);
  if (call.query.contains(rest::kOwnershipParameter) && call.who.has(Role::kRead, call.name.space))
    properties.merge(call.service.names.notes(call.name.space));
  return describe(call, properties);
}

HttpResponse namespace_exists(Call& call) {
  require_namespace(call, call.name.space);
  return no_content();
}

HttpResponse drop_namespace(Call& call) {
  const Namespace& space = call.name.space;
  NameStore& names = call.service.names;
  require_namespace(call, space);
  if (!names.tables(space).empty() || !names.views(space).empty() ||
      !names.child_namespaces(space).empty()) {
    throw Refusal(409, "NamespaceNotEmptyException",
                  str("the namespace {} is not empty", format_name(space)));
  }
  names.drop_namespace(space);
  return no_content();
}

HttpResponse update_properties(Call& call) {
  const Json body = call.json();
  const Properties set =
      rest::as_request([&] { return rest::read_string_map(body.find("updates")); });
  const auto removals =
      rest::as_request([&] { return rest::read_strings(body.optional_items("removals")); });
  check_location(call, set);
  const Properties before = properties_of(call);
  std::vector<std::string> updated;
  std::vector<std::string> removed;
  std::vector<std::string> missing;
  for (const auto& [key, value] : set) updated.push_back(key);
  for (const std::string& key : std::set(removals.begin(), removals.end())) {
    if (set.contains(key)) {
      throw Refusal(422, "UnprocessableEntityException",
                    str("the property {} is both set and removed", excerpt(key)));
    }
    if (key == kLocation) call.who.require(Role::kAdmin, {});
    (before.contains(key) ? removed : missing).push_back(key);
  }
  call.service.names.update_namespace(call.name.space, set, removed);
  JsonWriter out;
  out.begin_object().member("updated", updated).member("removed", removed);
  std::string answer = out.member("missing", missing).end_object().take();
  call.changes = {{format_name(call.name.space), answer}};
  return json_response(std::move(answer));
}

using enum Role;
using enum Route::Kind;
constexpr std::string_view kOne = "/v1/namespaces/{namespace}";
constexpr Route kRoutes[] = {
    {"GET", "/v1/namespaces", "listNamespaces", kNone, kReads, list_namespaces},
    {"POST", "/v1/namespaces", "createNamespace", kNone, kChanges, create_namespace},
    {"GET", kOne, "loadNamespaceMetadata", kRead, kReads, load_namespace},
    {"HEAD", kOne, "namespaceExists", kRead, kReads, namespace_exists},
    {"DELETE", kOne, "dropNamespace", kAdmin, kChanges, drop_namespace},
    {"POST", "/v1/namespaces/{namespace}/properties", "updateProperties", kAdmin, kChanges,
     update_properties},
};

}  // namespace

Routes namespace_routes() { return kRoutes; }

}  // namespace nunatak::server
