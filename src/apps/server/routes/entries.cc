// What the routes of tables and of views share.

#include <algorithm>

#include "apps/server/routes/routes.h"
#include "kernel/base/text.h"
#include "kernel/metadata/locations.h"
#include "remote/http/url.h"

namespace nunatak::server {
namespace {

constexpr int64_t kUsualPageSize = 1000;

// The kind that holds the name, if one does.
std::optional<TableName> holder_of(const Call& call, TableName name) {
  for (const bool is_view : {false, true}) {
    name.is_view = is_view;
    if (call.service.names.has_table(name)) return name;
  }
  return std::nullopt;
}

const char* kind_of(const TableName& name) { return name.is_view ? "View" : "Table"; }

Refusal already_exists(const std::string& message) {
  return {409, "AlreadyExistsException", message};
}

}  // namespace

void require_namespace(const Call& call, const Namespace& space) {
  if (!call.service.names.namespace_properties(space)) throw no_such(space);
}

void require_unused_name(const Call& call, const TableName& name) {
  rest::encode_segment(name.name);  // Throws if no URL can name it.
  require_namespace(call, name.space);
  const auto holder = holder_of(call, name);
  if (!holder) return;
  throw already_exists(str("{}{} already exists: {}", kind_of(*holder),
                           *holder == name ? "" : " with same name", name.to_string()));
}

void name_new_entry(Call& call, const Json& body, bool is_view) {
  call.name.name = rest::as_request([&] { return rest::read_name(body["name"]); });
  call.name.is_view = is_view;
}

HttpResponse list_entries(Call& call, bool of_views) {
  const Namespace& space = call.name.space;
  require_namespace(call, space);
  NameStore& names = call.service.names;
  return page_of(call, "identifiers", of_views ? names.views(space) : names.tables(space),
                 [&](JsonWriter& out, const std::string& name) {
                   rest::write_identifier(out, {space, name});
                 });
}

HttpResponse entry_exists(Call& call) {
  if (!call.service.names.has_table(call.name)) throw no_such(call.name);
  return no_content();
}

HttpResponse rename_entry(Call& call, bool is_view) {
  const Json body = call.json();
  const auto named = [&](const char* key) {
    return rest::as_request([&] { return rest::read_identifier(body[key], is_view); });
  };
  const TableName from = named("source");
  const TableName to = named("destination");
  call.changes = {
      {from.to_string(), JsonWriter().value(Properties{{"to", to.to_string()}}).take()}};
  // In another namespace, others may read it.
  call.who.require(from.space == to.space ? Role::kWrite : Role::kAdmin, from.space);
  call.who.require(Role::kWrite, to.space);

  const Tables::Turn turn(call.service.tables, {from, to});
  if (!call.service.names.has_table(from)) throw no_such(from);
  if (const auto holder = holder_of(call, to)) {
    throw already_exists(str("Cannot rename {} to {}. {} already exists", from.to_string(),
                             to.to_string(), kind_of(*holder)));
  }
  require_unused_name(call, to);
  call.service.names.rename_table(from, to);
  return no_content();
}

std::string file_to_register(const Call& call, const Json& body) {
  call.who.require(Role::kAdmin, {});  // The file may be any table's.
  std::string file =
      rest::as_request([&] { return rest::read_location(body["metadata-location"]); });
  call.service.placement.roots().require(file);
  // These are the names that vended credentials cannot write.
  if (!is_metadata_file(file)) {
    throw bad_request(str("{} is not named *.metadata.json", excerpt(file)));
  }
  require_unused_name(call, call.name);
  return file;
}

// A token is the last name given, so a page stays right while names come and go.
HttpResponse page_of(const Call& call, std::string_view key, std::vector<std::string> names,
                     const std::function<void(JsonWriter&, const std::string&)>& write) {
  const auto after = from_base64(call.parameter("pageToken"));
  if (!after) throw bad_request("the pageToken is not one of this server's");
  const int64_t size = call.count_parameter("pageSize", kUsualPageSize);
  std::ranges::sort(names);
  const auto first = std::ranges::upper_bound(names, *after);
  const bool is_cut = call.query.contains("pageToken") && names.end() - first > size;
  const auto end = is_cut ? first + size : names.end();
  JsonWriter out;
  out.begin_object().key(key).begin_array();
  for (auto name = first; name != end; ++name) write(out, *name);
  out.end_array().key("next-page-token");
  if (is_cut) {
    out.value(to_base64url(*(end - 1)));
  } else {
    out.raw("null");
  }
  return json_response(out.end_object().take());
}

}  // namespace nunatak::server
