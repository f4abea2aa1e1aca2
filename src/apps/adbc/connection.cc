#include "apps/adbc/connection.h"

#include "apps/adbc/errors.h"
#include "kernel/base/text.h"
#include "sql/session/names.h"

namespace nunatak::adbc {
namespace {

template <typename Number>
Number parse_count(std::string_view key, std::string_view value) {
  if (const auto number = parse_number<Number>(value)) return *number;
  fail(kInvalidArgument, "the option {} takes a number, not {}", excerpt(key), excerpt(value));
}

void use_scope(SqlSession& session, const std::string& catalog_name, const Namespace& space) {
  sql::Session& own = session.impl();
  const auto catalog = own.catalogs.find(catalog_name);
  if (catalog == own.catalogs.end())
    fail(kNotFound, "there is no catalog {}", excerpt(catalog_name));
  if (space != sql::kDefaultNamespace && !catalog->second.has_namespace(format_name(space)))
    fail(kNotFound, "there is no namespace {}", excerpt(format_name(space)));
  own.scope = {catalog->first, catalog->second, space};
}

void set_on(SqlSession& session, const std::string& key, const std::string& value) {
  if (key == ADBC_CONNECTION_OPTION_AUTOCOMMIT) {
    const bool is_on = parse_flag(key, value);
    if (is_on && !session.impl().autocommit && session.in_transaction()) session.execute("COMMIT");
    session.impl().autocommit = is_on;
  } else if (key == ADBC_CONNECTION_OPTION_CURRENT_CATALOG) {
    use_scope(session, value, sql::kDefaultNamespace);
  } else if (key == ADBC_CONNECTION_OPTION_CURRENT_DB_SCHEMA) {
    use_scope(session, session.impl().scope.catalog_name, parse_name(value));
  } else if (key == ADBC_CONNECTION_OPTION_ISOLATION_LEVEL) {
    if (value != ADBC_OPTION_ISOLATION_LEVEL_DEFAULT)
      fail(kUnsupported, "a connection has no isolation level; each table's properties set it");
  } else if (key != ADBC_CONNECTION_OPTION_READ_ONLY || parse_flag(key, value)) {
    fail(kUnsupported, "Nunatak lacks the connection option {}", excerpt(key));
  }
}

}  // namespace

bool parse_flag(std::string_view key, std::string_view value) {
  if (value != ADBC_OPTION_VALUE_ENABLED && value != ADBC_OPTION_VALUE_DISABLED)
    fail(kInvalidArgument, "the option {} is true or false, not {}", excerpt(key), excerpt(value));
  return value == ADBC_OPTION_VALUE_ENABLED;
}

void Database::set_option(const std::string& key, const std::string& value) {
  if (runtime_) throw InvalidState("a database takes its options before AdbcDatabaseInit");
  if (key == "name") {
    options_.name = value;
  } else if (key == "dialect") {
    sql_options_.dialect = sql::parse_dialect(value);
  } else if (key == "memory_bytes") {
    options_.memory_bytes = parse_count<int64_t>(key, value);
  } else if (key == "threads") {
    options_.threads = parse_count<int>(key, value);
  } else if (key == ADBC_OPTION_USERNAME || key == ADBC_OPTION_PASSWORD) {
    fail(kUnsupported, "Nunatak takes no {}; give the catalog's uri, credential or token", key);
  } else if (key.starts_with("adbc.")) {
    fail(kUnsupported, "Nunatak lacks the database option {}", excerpt(key));
  } else {
    options_.properties[key] = value;
  }
}

void Database::init() {
  if (runtime_) throw InvalidState("the database is initialized already");
  runtime_ = connect(options_).impl().context.runtime;
}

SqlSession Database::open(std::function<bool()> interrupted) const {
  if (!runtime_) throw InvalidState("call AdbcDatabaseInit first");
  const auto runtime = std::make_shared<Runtime>(*runtime_);
  runtime->interrupted = std::move(interrupted);
  return SqlSession(connect_within(runtime, options_), sql_options_);
}

void Connection::init(const Database& database) {
  if (session_) throw InvalidState("the connection is initialized already");
  SqlSession session = database.open([flag = is_cancelled_] { return flag->load(); });
  for (const auto& [key, value] : early_options_) set_on(session, key, value);
  session_ = std::move(session);
}

SqlSession& Connection::session() {
  if (!session_) throw InvalidState("call AdbcConnectionInit first");
  return *session_;
}

void Connection::set_option(const std::string& key, const std::string& value) {
  if (session_) return with_session([&](SqlSession& session) { set_on(session, key, value); });
  early_options_.emplace_back(key, value);
}

std::string Connection::option(const std::string& key) {
  return with_session([&](SqlSession& session) -> std::string {
    const sql::Session& own = session.impl();
    if (key == ADBC_CONNECTION_OPTION_AUTOCOMMIT) return own.autocommit ? "true" : "false";
    if (key == ADBC_CONNECTION_OPTION_CURRENT_CATALOG) return own.scope.catalog_name;
    if (key == ADBC_CONNECTION_OPTION_CURRENT_DB_SCHEMA)
      return format_name(own.scope.space.empty() ? sql::kDefaultNamespace : own.scope.space);
    fail(kNotFound, "a connection has no option {}", excerpt(key));
  });
}

void Connection::end_transaction(std::string_view how) {
  with_session([&](SqlSession& session) {
    if (session.in_transaction()) {
      session.execute(how);
    } else if (session.impl().autocommit) {
      throw InvalidState("no transaction is open, since autocommit is on");
    }
  });
}

}  // namespace nunatak::adbc
