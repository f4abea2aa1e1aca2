#include "remote/connect/catalog_types.h"

#include <algorithm>

#include "kernel/base/error.h"
#include "kernel/base/text.h"
#include "kernel/catalog/home.h"
#include "kernel/io/path.h"
#include "kernel/metadata/properties.h"
#include "remote/aws/aws.h"
#include "remote/catalogs/glue/glue_store.h"
#include "remote/catalogs/hive/hive_store.h"
#include "remote/catalogs/rest/rest_catalog.h"
#include "remote/catalogs/sql/sql_store.h"
#include "remote/catalogs/sql/sqlite.h"
#include "remote/http/url.h"
#include "remote/stores/storage.h"

namespace nunatak {
namespace {

using Backend = std::shared_ptr<CatalogBackend>;

// Makes it absolute. Empty if there is none.
std::string settle_warehouse(Properties& settings) {
  const std::string given = text_property(settings, "warehouse");
  return given.empty() ? given : settings["warehouse"] = absolute_location(given);
}

Backend make_sql(const std::string& name, Properties& settings, Context& context) {
  const std::string uri = text_property(settings, "uri");
  // Those who share a server would not share this folder.
  if (uri.empty() || uri.starts_with("sqlite") || uri.starts_with("jdbc:sqlite"))
    settings.try_emplace("warehouse", "warehouse");
  const std::string warehouse = settle_warehouse(settings);
  if (uri.empty()) {
    if (scheme_of(warehouse) != "file") {
      fail(kInvalidArgument,
           "a warehouse in '{}:' storage needs the setting 'uri' to say where its catalog is, such "
           "as sqlite:///catalog.db",
           scheme_of(warehouse));
    }
    settings["uri"] = sqlite_uri(local_path(warehouse) + "/catalog.db");
  }
  settings["uri"] = absolute_uri(settings["uri"]);
  const auto store =
      make_sql_store(open_database(settings["uri"], context.runtime, settings), name);
  const auto home = std::make_shared<Home>(store, context.io, context.runtime, warehouse);
  context.io = make_guarded_io(home);
  return make_pointer_catalog(store, context.io, context.runtime, warehouse, home);
}

Backend make_hive(const std::string&, Properties& settings, Context& context) {
  const std::string warehouse = settle_warehouse(settings);
  return make_pointer_catalog(make_hive_store(settings, warehouse, context.runtime), context.io,
                              context.runtime, warehouse);
}

Backend make_glue(const std::string&, Properties& settings, Context& context) {
  const auto store = make_glue_store(settings, context.runtime);
  return make_pointer_catalog(store, context.io, context.runtime, settle_warehouse(settings));
}

Backend make_rest(const std::string&, Properties& settings, Context& context) {
  RestStorage hooks{[storage = std::dynamic_pointer_cast<Storage>(context.io)](
                        const std::string& prefix, const Properties& granted,
                        std::function<Properties()> refresh) {
                      storage->grant(prefix, granted, std::move(refresh));
                    },
                    [settings, runtime = context.runtime](std::shared_ptr<Transport> transport) {
                      return make_sigv4_transport(
                          std::move(transport), settings, "rest",
                          text_property(settings, "rest.signing-name", "execute-api"), runtime);
                    }};
  return make_rest_catalog(settings, hooks, context.runtime);
}

struct CatalogType {
  std::string name;
  std::vector<std::string> schemes;  // Of the URIs that imply it.
  Backend (*make)(const std::string& name, Properties& settings, Context& context);
};

const std::vector<CatalogType> kTypes{
    {"sql", {"sqlite", "postgresql", "postgres", "jdbc"}, make_sql},
    {"hive", {"thrift"}, make_hive},
    {"glue", {}, make_glue},
    {"rest", {"http", "https"}, make_rest},
};

const CatalogType& type_of(const Properties& settings) {
  std::string type = to_lower(text_property(settings, "type"));
  const std::string uri = text_property(settings, "uri");
  if (type == "jdbc" || (type.empty() && uri.empty())) type = "sql";
  // A URI may hold a password, so errors show only its scheme.
  const std::string scheme =
      uri.find(':') == uri.npos ? "" : to_lower(uri.substr(0, uri.find_first_of(":+")));
  std::vector<std::string> names;
  std::vector<std::string> schemes;
  for (const CatalogType& known : kTypes) {
    if (type.empty() ? std::ranges::count(known.schemes, scheme) > 0 : type == known.name)
      return known;
    names.push_back(known.name);
    schemes.insert(schemes.end(), known.schemes.begin(), known.schemes.end());
  }
  if (type.empty()) {
    fail(kInvalidArgument, "a catalog's URI must begin with one of {}:", join(schemes, ":, "));
  }
  fail(kUnsupported, "there is no catalog type {}; the types are {}{}", excerpt(type),
       join(names, ", "), suggestion(type, names));
}

}  // namespace

Backend make_backend(const std::string& name, Properties& settings, Context& context) {
  for (const char* key : {"py-catalog-impl", "catalog-impl"}) {
    if (settings.contains(key) && !settings.contains("type"))
      fail(kUnsupported, "'{}' names a class, which cannot be loaded here; set 'type'", key);
  }
  const CatalogType& type = type_of(settings);
  settings["type"] = type.name;
  return type.make(name, settings, context);
}

}  // namespace nunatak
