#include "remote/catalogs/rest/rest_abilities.h"

#include <algorithm>

#include "kernel/base/text.h"
#include "kernel/io/path.h"
#include "kernel/metadata/properties.h"
#include "remote/catalogs/rest/nessie_references.h"
#include "remote/catalogs/rest/rest_settings.h"

namespace nunatak::rest {
namespace {

struct Sign {
  Trait trait;
  std::string_view words;  // One of them is in the refusal.
  std::string_view limit;
};

// Services choose their statuses freely, so it is their words that tell.
constexpr Sign kSigns[] = {
    {Trait::kNoDelegation, "vend delegat", "it vends no credentials, so your own are used"},
    {Trait::kNoStaging, "stage staging",
     "it cannot stage a table, so a new one appears empty, and stays if its first write fails"},
    {Trait::kNeedsLocation, "location", "a new table is put below its namespace's location"},
    {Trait::kNoSetLocation, "location", "it alone chooses a table's location"},
    {Trait::kNoLayoutRemoval, "remove-schemas remove-partition-specs",
     "it cannot remove old schemas and partitionings"},
    {Trait::kDropsOnlyWithPurge, "purge", "it drops a table only with PURGE"},
    {Trait::kOneSnapshot, "",
     "it keeps one snapshot of a table; its own branches and log hold the history"},
};

// What the spec says to assume of a server that lists no endpoints.
std::set<std::string> usual_endpoints(bool with_views) {
  std::set<std::string> all;
  const auto add = [&](std::string_view methods, std::string_view route) {
    for (const std::string& method : split(methods, ' ')) all.insert(endpoint(method, route));
  };
  add("GET POST", "/namespaces");
  add("GET DELETE", "/namespaces/{namespace}");
  add("POST", "/namespaces/{namespace}/properties");
  add("POST", "/namespaces/{namespace}/register");
  add("POST", "/transactions/commit");
  for (const bool is_view : {false, with_views}) {
    add("GET POST", list_route({.is_view = is_view}));
    add("GET POST DELETE", route_of({.is_view = is_view}));
    add("POST", is_view ? "/views/rename" : "/tables/rename");
  }
  return all;
}

}  // namespace

std::string endpoint(std::string_view method, std::string_view route) {
  return str("{} /v1/{{prefix}}{}", method, route);
}

std::string list_route(const TableName& name) {
  return str("/namespaces/{{namespace}}/{}s", name.noun());
}

std::string route_of(const TableName& name) {
  return str("{}/{{{}}}", list_route(name), name.noun());
}

void Abilities::declare(const CatalogConfig& config, const Properties& properties) {
  endpoints_ = {config.endpoints.begin(), config.endpoints.end()};
  takes_idempotency_keys_ = config.idempotency_key_lifetime.has_value();
  if (constexpr std::string_view kKey = "nessie.core-base-uri"; properties.contains(kKey)) {
    references_uri_ = url_setting(properties, kKey) + "/v2";
    note(Trait::kOneSnapshot);
    shows_one_commit_ = !reference_in_prefix(properties).hash.empty();
  }
  // Nessie had views before servers listed their endpoints.
  if (endpoints_.empty())
    endpoints_ = usual_endpoints(
        flag_property(properties, "view-endpoints-supported", !references_uri_.empty()));
}

// Not by nessie.commit.id, which Java writes into a table, so that it stays when the table moves.
void Abilities::learn_from(const TableMetadata& table) {
  if (table.properties.contains("nessie.commit.ref")) note(Trait::kOneSnapshot);
}

bool Abilities::suggests(Trait trait, const HttpResponse& refusal) {
  if (std::ranges::count(std::array{400, 403, 405, 406, 409, 422, 501}, refusal.status) == 0)
    return false;
  const std::string said = to_lower(ErrorBody::parse(refusal.status, refusal.body).message);
  return std::ranges::any_of(split(std::ranges::find(kSigns, trait, &Sign::trait)->words, ' '),
                             [&](const std::string& word) { return said.find(word) != said.npos; });
}

bool Abilities::offers(std::string_view method, std::string_view route) const {
  return endpoints_.contains(endpoint(method, route));
}

// S3 reserves this ending for the buckets of tables that it maintains.
bool Abilities::maintains(const TableMetadata& table) {
  return NormalPath(table.location).authority.ends_with("--table-s3");
}

std::vector<std::string> Abilities::limits() const {
  std::vector<std::string> all;
  for (const Sign& sign : kSigns) {
    if (has(sign.trait)) all.emplace_back(sign.limit);
  }
  if (!offers("GET", list_route({.is_view = true}))) all.emplace_back("it offers no views");
  if (!offers("POST", "/namespaces/{namespace}/register"))
    all.emplace_back("it cannot register a table");
  if (!offers("POST", "/transactions/commit"))
    all.emplace_back("it cannot commit to several tables at once");
  return all;
}

}  // namespace nunatak::rest
