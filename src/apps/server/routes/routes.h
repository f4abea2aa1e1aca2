// Each route says what role it needs, and the server checks that before the route runs.
#pragma once

#include <span>

#include "apps/server/refusal.h"
#include "apps/server/service.h"
#include "remote/rest_protocol/names.h"
#include "remote/rest_protocol/request.h"

namespace nunatak::server {

struct Call {
  struct Change {
    std::string target;
    std::string detail = "{}";
  };

  Json json() const { return rest::parse_request(body); }
  std::string parameter(std::string_view key) const;  // Empty if absent.
  int64_t count_parameter(std::string_view key, int64_t usual) const;

  Service& service;
  const Incoming& request;
  Principal who;
  TableName name;  // As much of it as the path gives.
  std::string id;  // The path's last part, where that is no name.
  Properties query;
  std::string body;
  std::vector<Change> changes;  // For the audit log, which otherwise takes the path's name.
};

struct Route {
  using Handler = HttpResponse (*)(Call&);
  enum Kind {
    kOpen,  // It needs no token.
    kReads,
    kWorks,    // It reads manifests or rows, so only a few run at once.
    kChanges,  // It is audited, and takes an Idempotency-Key.
  };

  std::string_view method;
  std::string_view path;  // With {namespace}, {table}, {view}, and any other word for an id.
  std::string_view name;
  // On the path's namespace, or on the whole catalog if it has none. With kNone, the handler
  // checks the names that it finds.
  Role role;
  Kind kind;
  Handler handle;
  Handler reload = nullptr;  // As in KeyedRequest.
};
using Routes = std::span<const Route>;

Routes namespace_routes();
Routes table_routes();
Routes view_routes();
Routes plan_routes();
Routes signing_routes();
Routes page_routes();
Routes service_routes();
const std::vector<Route>& all_routes();

// Throws 404 or 405 if there is none.
const Route& find_route(const Incoming& request);
// Decodes the path and the query into the call.
void read_target(const Route& route, Call& call);

// Whether the client takes this kind of access to files, such as "vended-credentials".
bool asks_for(const Call& call, std::string_view delegation);
// What tells a client to have its requests signed here. Empty unless it asks, and the server signs.
Properties signing_config(const Call& call, const TableState& table);

// What the routes of tables and of views share.
void require_namespace(const Call& call, const Namespace& space);
void require_unused_name(const Call& call, const TableName& name);
// Adds the body's "name" to the path's namespace.
void name_new_entry(Call& call, const Json& body, bool is_view);
HttpResponse list_entries(Call& call, bool of_views);
HttpResponse entry_exists(Call& call);
HttpResponse rename_entry(Call& call, bool is_view);
// The body's "metadata-location", which must be a metadata file that the server may read.
std::string file_to_register(const Call& call, const Json& body);
// One page of the names, as the member `key`.
HttpResponse page_of(const Call& call, std::string_view key, std::vector<std::string> names,
                     const std::function<void(JsonWriter&, const std::string&)>& write);

}  // namespace nunatak::server
