// Configuration becomes a Catalog.

#include "backends/sql_store.h"
#include "base/error.h"
#include "base/text.h"
#include "io/path.h"
#include "metadata/properties.h"
#include "table/impl.h"

namespace nunatak {
namespace {

constexpr int64_t kLeastMemoryBytes = 1 << 20;
constexpr int kMostThreads = 1024;

std::shared_ptr<Runtime> make_runtime(const ConnectOptions& options) {
  if (options.memory_bytes != 0 && options.memory_bytes < kLeastMemoryBytes) {
    fail(kInvalidArgument, "the memory budget must be at least 1 MiB");
  }
  if (options.threads < 0 || options.threads > kMostThreads) {
    fail(kInvalidArgument, "the number of threads must lie between 1 and {}", kMostThreads);
  }
  auto runtime = std::make_shared<Runtime>();
  if (options.memory_bytes > 0) runtime->memory_bytes = options.memory_bytes;
  if (options.threads > 0) runtime->threads = options.threads;
  if (options.on_warning) runtime->on_warning = options.on_warning;
  runtime->interrupted = options.interrupted;
  return runtime;
}

// SQLAlchemy reads sqlite:///a as the relative path a, and sqlite:////a as /a. A URI may hold a
// password, so errors show only its scheme.
std::string sqlite_path(std::string_view uri) {
  for (const std::string_view prefix : {"jdbc:sqlite:", "sqlite:///", "sqlite+pysqlite:///"}) {
    if (!uri.starts_with(prefix)) continue;
    const std::string_view path = uri.substr(prefix.size(), uri.find('?') - prefix.size());
    if (path.empty() || path == ":memory:") break;
    return local_path(absolute_location(path));
  }
  if (uri.starts_with("sqlite") || uri.starts_with("jdbc:sqlite") || uri.find(':') == uri.npos) {
    fail(kInvalidArgument,
         "a SQLite catalog's URI names a file, as in sqlite:///relative.db or "
         "sqlite:////absolute.db");
  }
  const size_t scheme_end = uri.find(':', uri.starts_with("jdbc:") ? 5 : 0);
  fail(kUnsupported, "{} catalogs are not supported, only SQLite",
       excerpt(uri.substr(0, scheme_end)));
}

}  // namespace

Catalog connect(const ConnectOptions& options) {
  const auto setting = [&](const std::string& given, std::string_view key, std::string_view usual) {
    return given.empty() ? text_property(options.properties, key, usual) : given;
  };
  const std::string type = to_lower(text_property(options.properties, "type", "sql"));
  if (type != "sql" && type != "jdbc") {
    fail(kUnsupported, "{} catalogs are not supported, only SQLite", excerpt(type));
  }
  const std::string name = options.name.empty() ? "default" : options.name;
  const std::string warehouse =
      absolute_location(setting(options.warehouse, "warehouse", "warehouse"));
  const std::string uri = setting(options.uri, "uri", "");
  const std::string folder = local_path(warehouse);
  const Context context(make_local_io(), make_runtime(options));
  auto store = make_sqlite_store(uri.empty() ? folder + "/catalog.db" : sqlite_path(uri), name,
                                 context.runtime);
  return Catalog(std::make_shared<Catalog::Impl>(Catalog::Impl{
      name, context,
      make_pointer_catalog(std::move(store), context.io, context.runtime, warehouse)}));
}

}  // namespace nunatak
