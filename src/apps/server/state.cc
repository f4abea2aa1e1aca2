#include "apps/server/state.h"

#include <fcntl.h>
#include <unistd.h>

#include "kernel/base/error.h"
#include "kernel/base/text.h"
#include "kernel/io/descriptor.h"
#include "kernel/io/path.h"
#include "kernel/metadata/properties.h"
#include "remote/catalogs/sql/sqlite.h"
#include "remote/http/digests.h"
#include "rows/table/impl.h"

namespace nunatak::server {
namespace {

std::vector<std::string> definitions() {
  const auto table = [](const char* name, const char* columns) {
    return str("CREATE TABLE IF NOT EXISTS nunatak_{} (catalog_name TEXT NOT NULL, {})", name,
               columns);
  };
  return {
      table("accounts",
            "name TEXT, roles TEXT, token_digest TEXT, expires_ms BIGINT, "
            "PRIMARY KEY (catalog_name, name)"),
      table("sessions",
            "token_digest TEXT, account_digest TEXT, expires_ms BIGINT, "
            "PRIMARY KEY (catalog_name, token_digest)"),
      table("requests",
            "id TEXT, fingerprint TEXT, status INTEGER, body TEXT, expires_ms BIGINT, "
            "PRIMARY KEY (catalog_name, id)"),
      table("folders",
            "folder TEXT, staged_name TEXT, staged_uuid TEXT, staged_ms BIGINT, "
            "PRIMARY KEY (catalog_name, folder)"),
      table("leases",
            "name TEXT, holder TEXT, held_until_ms BIGINT, run_ms BIGINT, orphans_ms BIGINT, "
            "PRIMARY KEY (catalog_name, name)"),
      table("audit",
            "time_ms BIGINT, principal TEXT, address TEXT, action TEXT, target TEXT, "
            "status INTEGER, detail TEXT"),
      "CREATE INDEX IF NOT EXISTS nunatak_audit_time ON nunatak_audit (catalog_name, time_ms)",
      ("CREATE INDEX IF NOT EXISTS nunatak_audit_runs ON nunatak_audit (catalog_name, target, "
       "time_ms) WHERE action = 'maintain'"),
  };
}

bool is_file(const Database& database) { return database.title().starts_with('/'); }

// SQLite gives its journals the permissions of this file.
void create_for_owner_only(const std::string& path) {
  create_folders(std::string(parent_of(path)));
  const int descriptor = open(path.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
  if (descriptor >= 0) close(descriptor);
}

}  // namespace

State::State(const Catalog& catalog, const std::string& uri) : catalog_name_(catalog.name()) {
  const Properties& settings = catalog.impl().settings;
  const auto& runtime = catalog.impl().context.runtime;
  if (text_property(settings, "type") == "sql") {
    database_ = open_database(text_property(settings, "uri"), runtime, settings);
    if (is_file(*database_)) files_.push_back(database_->title());
  }
  const Properties writers{
      {kSingleWriterSetting, text_property(settings, kSingleWriterSetting, "false")}};
  if (!uri.empty()) {
    database_ = open_database(uri, runtime, writers);
  } else if (!database_ || is_file(*database_)) {
    // Engines open a SQLite catalog's file, and its commits should not wait for the audit log.
    const std::string path = database_ ? database_->title() + ".server" : "nunatak-server.db";
    database_ = open_database(sqlite_uri(path), runtime, writers);
  }
  if (is_file(*database_)) {
    files_.push_back(database_->title());
    create_for_owner_only(database_->title());
    database_->query("PRAGMA journal_mode = WAL");
  }
  if (database_->columns_of("nunatak_audit").empty()) database_->create_tables(definitions());
}

std::vector<State::Row> State::query(const std::string& sql, Parameters parameters) {
  parameters.insert(parameters.begin(), catalog_name_);
  std::vector<Row> rows;
  for (const SqlConnection::Row& found : database_->query(sql, parameters)) {
    Row& row = rows.emplace_back();
    for (const auto& cell : found) row.push_back(cell.value_or(""));
  }
  return rows;
}

int64_t State::execute(std::string sql, Parameters parameters) {
  const auto write = enqueue(std::move(sql), std::move(parameters));
  const std::lock_guard lock(write_mutex_);
  if (!write->is_over) write_waiting();
  if (write->failure) std::rethrow_exception(write->failure);
  return write->changed;
}

void State::defer(std::string sql, Parameters parameters) {
  enqueue(std::move(sql), std::move(parameters));
}

void State::flush() {
  const std::lock_guard lock(write_mutex_);
  write_waiting();
}

std::shared_ptr<State::Write> State::enqueue(std::string sql, Parameters parameters) {
  parameters.insert(parameters.begin(), catalog_name_);
  const std::lock_guard lock(queue_mutex_);
  return waiting_.emplace_back(std::make_shared<Write>(std::move(sql), std::move(parameters)));
}

void State::write_waiting() {
  std::vector<std::shared_ptr<Write>> batch;
  {
    const std::lock_guard lock(queue_mutex_);
    batch.swap(waiting_);
  }
  if (batch.empty()) return;
  for (const auto& write : batch) write->is_over = true;
  try {
    database_->transaction([&](SqlConnection& connection) {
      for (const auto& write : batch) {
        write->changed = connection.execute(write->sql, write->parameters);
      }
      return true;
    });
  } catch (const std::exception& error) {
    // Whatever its code was, this is not the client's doing.
    const Error failure(kIo, str("the server's state cannot be written: {}", error.what()));
    for (const auto& write : batch) write->failure = std::make_exception_ptr(failure);
    throw Error(failure);
  }
}

std::string digest_of(std::string_view text) { return to_hex(sha256(text)); }

}  // namespace nunatak::server
