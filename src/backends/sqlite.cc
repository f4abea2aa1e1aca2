#include "backends/sqlite.h"

#include <sqlite3.h>

#include "base/error.h"
#include "io/descriptor.h"
#include "io/path.h"

namespace nunatak {

Sqlite::Sqlite(std::string path, std::shared_ptr<Runtime> runtime)
    : path_(std::move(path)), runtime_(std::move(runtime)), connection_(nullptr, sqlite3_close_v2) {
  if (path_ != ":memory:") create_folders(std::string(parent_of(path_)));
  sqlite3* opened = nullptr;
  const int status =
      sqlite3_open_v2(path_.c_str(), &opened, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE, nullptr);
  connection_.reset(opened);
  if (status != SQLITE_OK) fail_with(status);
  sqlite3_busy_handler(opened, wait_for_lock, this);
  // The journal mode stays as it is. WAL would be faster, but it holds locks between transactions,
  // which a second copy of SQLite in the process (Python's, say) silently releases.
  execute("PRAGMA synchronous = EXTRA");
}

int Sqlite::wait_for_lock(void* self, int tries) noexcept {
  const Sqlite& database = *static_cast<Sqlite*>(self);
  constexpr int kTriesInTenSeconds = 2000;
  try {
    if (tries == kTriesInTenSeconds) {
      database.runtime_->warn(
          str("still waiting for another process to release {}", database.path_));
    }
    const uint64_t longest_ms = std::min(tries + 1, 9);
    database.runtime_->sleep_ms(static_cast<int64_t>(1 + database.runtime_->random() % longest_ms));
    return 1;
  } catch (const std::exception&) {
    return 0;
  }
}

void Sqlite::fail_with(int status) const {
  if (status == SQLITE_BUSY) runtime_->check_interrupt();
  const ErrorCode code = status == SQLITE_CORRUPT || status == SQLITE_NOTADB ? kCorrupt
                         : status == SQLITE_READONLY || status == SQLITE_PERM ||
                                 status == SQLITE_CANTOPEN || status == SQLITE_CONSTRAINT ||
                                 status == SQLITE_BUSY
                             ? kDenied
                             : kIo;
  fail(code, "the catalog {}: {}", path_, sqlite3_errmsg(connection_.get()));
}

std::vector<Sqlite::Row> Sqlite::query(const std::string& sql,
                                       const std::vector<std::string>& parameters) {
  sqlite3_stmt* prepared = nullptr;
  int status = sqlite3_prepare_v2(connection_.get(), sql.c_str(), -1, &prepared, nullptr);
  const std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> statement(prepared, sqlite3_finalize);
  for (int i = 0; status == SQLITE_OK && i < std::ssize(parameters); ++i) {
    status = sqlite3_bind_text64(prepared, i + 1, parameters[i].data(), parameters[i].size(),
                                 SQLITE_STATIC, SQLITE_UTF8);
  }
  if (status != SQLITE_OK) fail_with(status);
  std::vector<Row> rows;
  while ((status = sqlite3_step(prepared)) == SQLITE_ROW) {
    Row& row = rows.emplace_back(sqlite3_column_count(prepared));
    for (int i = 0; i < std::ssize(row); ++i) {
      const auto* text = reinterpret_cast<const char*>(sqlite3_column_text(prepared, i));
      if (text != nullptr) row[i].emplace(text, sqlite3_column_bytes(prepared, i));
    }
  }
  if (status != SQLITE_DONE) fail_with(status);
  return rows;
}

int64_t Sqlite::execute(const std::string& sql, const std::vector<std::string>& parameters) {
  query(sql, parameters);
  return sqlite3_changes64(connection_.get());
}

bool Sqlite::transaction(const std::function<bool()>& body) {
  // A transaction that began by reading could not wait for the write lock without deadlock.
  execute("BEGIN IMMEDIATE");
  try {
    const bool keep = body();
    execute(keep ? "COMMIT" : "ROLLBACK");
    return keep;
  } catch (...) {
    sqlite3_exec(connection_.get(), "ROLLBACK", nullptr, nullptr, nullptr);
    throw;
  }
}

}  // namespace nunatak
