#include "remote/catalogs/sql/database.h"

#include "kernel/base/error.h"
#include "kernel/base/text.h"
#include "kernel/io/path.h"
#include "kernel/metadata/properties.h"
#include "remote/catalogs/sql/postgres.h"
#include "remote/catalogs/sql/sqlite.h"
#include "remote/http/url.h"

namespace nunatak {
namespace {

// SQLAlchemy reads sqlite:///a as the relative path a, and sqlite:////a as /a.
std::string sqlite_path(std::string_view uri) {
  for (const std::string_view prefix : {"jdbc:sqlite:", "sqlite:///", "sqlite+pysqlite:///"}) {
    if (!uri.starts_with(prefix)) continue;
    const std::string_view path = uri.substr(prefix.size(), uri.find('?') - prefix.size());
    if (path.empty() || path == ":memory:") break;
    // So that a file's name can hold a question mark.
    if (uri.starts_with("jdbc:sqlite:file:"))
      return local_path(absolute_location(url_decode(path).value_or(std::string(path))));
    return local_path(absolute_location(path));
  }
  fail(kInvalidArgument,
       "a SQLite catalog's URI names a file, as in sqlite:///relative.db or "
       "sqlite:////absolute.db");
}

}  // namespace

void Database::create_tables(const std::vector<std::string>& statements) {
  for (int tries = 1;; ++tries) {
    try {
      transaction([&](SqlConnection& connection) {
        for (const std::string& statement : statements) connection.execute(statement);
        return true;
      });
      return;
    } catch (const Error& error) {
      // PostgreSQL's IF NOT EXISTS does not see a table that is being created.
      if (error.code() != kAlreadyExists || tries == 3) throw;
    }
  }
}

std::shared_ptr<Database> open_database(std::string_view uri, std::shared_ptr<Runtime> runtime,
                                        const Properties& settings) {
  const std::string_view rest = uri.substr(uri.starts_with("jdbc:") ? 5 : 0);
  const std::string_view dialect = rest.substr(0, rest.find_first_of(":+"));
  if (dialect == "postgresql" || dialect == "postgres") {
    return make_postgres_database(PostgresAddress(rest, settings), std::move(runtime));
  }
  if (dialect == "sqlite" || dialect == rest) {
    return make_sqlite_database(sqlite_path(uri), runtime,
                                flag_property(settings, kSingleWriterSetting, false));
  }
  fail(kUnsupported, "a SQL catalog is kept in SQLite or PostgreSQL, not in {}", excerpt(dialect));
}

std::string absolute_uri(const std::string& uri) {
  if (!uri.starts_with("sqlite") && !uri.starts_with("jdbc:sqlite")) return uri;
  const std::string path = sqlite_path(uri);
  return uri.ends_with(":" + path) || uri.ends_with("///" + path) ? uri : sqlite_uri(path);
}

std::string sqlite_uri(const std::string& path) {
  if (path.find('?') == path.npos) return "sqlite:///" + path;
  return "jdbc:sqlite:file:" + url_encode(path, /*keep_slashes=*/true);
}

}  // namespace nunatak
