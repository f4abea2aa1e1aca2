// Configuration becomes a Catalog.

#include <algorithm>

#include "kernel/base/error.h"
#include "kernel/base/text.h"
#include "kernel/metadata/properties.h"
#include "remote/connect/catalog_types.h"
#include "remote/connect/configuration.h"
#include "remote/connect/key_managers.h"
#include "remote/connect/secrets.h"
#include "remote/stores/storage.h"
#include "rows/table/impl.h"

namespace nunatak {
namespace {

bool says_where(const Properties& settings) {
  return settings.contains("warehouse") || settings.contains("uri") || settings.contains("type") ||
         settings.contains("py-catalog-impl");
}

// Then the configured one is only a namesake, and its secrets are not for this server.
bool is_elsewhere(const Properties& given, const Properties& configured) {
  if (!given.contains("uri")) return false;
  return configured.contains("uri")
             ? given.at("uri") != configured.at("uri")
             : equals_ignoring_case(text_property(configured, "type"), "glue");
}

// Without its URI, a server's catalog would pass for a new one in a local folder.
void require_uri_for_servers(const Properties& settings) {
  const std::string type = to_lower(text_property(settings, "type", "sql"));
  if (settings.contains("uri") || (type != "sql" && type != "jdbc")) return;
  constexpr std::string_view kFamilies[] = {"url",    "token", "credential", "oauth2-server-uri",
                                            "header", "auth",  "rest",       "jdbc",
                                            "hive",   "ugi",   "glue"};
  for (const auto& [key, value] : settings) {
    const std::string family = key.substr(0, key.find('.'));
    if (std::ranges::count(kFamilies, family) == 0) continue;
    fail(kInvalidArgument, "{} is set, but {} is not", excerpt(key),
         family == "glue" ? "type=glue" : "'uri'");
  }
}

struct Choice {
  std::string name;
  Properties settings;
  bool is_configured = false;
};

Choice choose(const ConnectOptions& options) {
  Choice choice{options.name.empty() ? "default" : options.name, options.properties};
  Properties& given = choice.settings;
  if (!options.warehouse.empty()) given["warehouse"] = options.warehouse;
  if (!options.uri.empty()) given["uri"] = options.uri;
  for (const char* key : {"warehouse", "uri", "type"}) {
    if (given.contains(key) && given[key].empty())
      fail(kInvalidArgument, "the setting '{}' is empty", key);
  }
  // Whoever says where the catalog is, and names none, is not sent elsewhere by a default.
  if (options.name.empty() && says_where(given)) return choice;

  const Configuration configuration = Configuration::read();
  if (options.name.empty()) choice.name = configuration.default_name;
  const Properties* configured = configuration.find(choice.name);
  if (configured != nullptr && !is_elsewhere(given, *configured)) {
    given.insert(configured->begin(), configured->end());
    choice.is_configured = true;
  }
  if (says_where(given) || choice.name == "default") return choice;
  if (choice.is_configured)
    fail(kInvalidArgument, "the catalog {} lacks the setting 'uri'", excerpt(choice.name));
  // A job that lacks its configuration must not write to ./warehouse instead.
  if (configuration.catalogs.empty()) {
    fail(kNotFound,
         "no catalog {} is configured, nor any other; let NUNATAK_CONFIG name a file, or give a "
         "warehouse or a URI",
         excerpt(choice.name));
  }
  fail(kNotFound, "no catalog {} is configured, only {}{}", excerpt(choice.name),
       join(configuration.names(), ", "), suggestion(choice.name, configuration.names()));
}

}  // namespace

Catalog connect(const ConnectOptions& options) {
  const auto runtime = std::make_shared<Runtime>(
      ResourceOptions{options.memory_bytes, options.threads, options.run_task});
  runtime->on_warning = options.on_warning;
  runtime->interrupted = options.interrupted;
  return connect_within(runtime, options);
}

Catalog connect_within(const std::shared_ptr<Runtime>& runtime, const ConnectOptions& options) {
  auto [name, settings, is_configured] = choose(options);
  try {
    require_uri_for_servers(settings);
    Context context(make_storage(settings, runtime), runtime,
                    choose_key_manager(options.key_manager, settings, runtime));
    auto backend = make_backend(name, settings, context);
    return Catalog(std::make_shared<Catalog::Impl>(
        Catalog::Impl{name, context, std::move(backend), settings, masked(settings)}));
  } catch (const Error&) {
    if (!is_configured) throw;
    rethrow_at("the configured catalog " + excerpt(name));
  }
}

}  // namespace nunatak
