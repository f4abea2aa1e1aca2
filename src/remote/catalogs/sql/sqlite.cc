#include "remote/catalogs/sql/sqlite.h"

#include <sqlite3.h>

#include <atomic>
#include <unordered_map>

#include "kernel/base/error.h"
#include "kernel/base/text.h"
#include "kernel/io/descriptor.h"
#include "kernel/io/mounts.h"
#include "kernel/io/path.h"
#include "remote/catalogs/pool.h"
#include "remote/http/url.h"

namespace nunatak {
namespace {

constexpr size_t kMaxPreparedStatements = 256;

class Connection final : public SqlConnection {
 public:
  Connection(std::string path, std::shared_ptr<Runtime> runtime)
      : path_(std::move(path)), runtime_(std::move(runtime)), handle_(nullptr, sqlite3_close_v2) {
    create_folders(std::string(parent_of(path_)));
    sqlite3* opened = nullptr;
    const int status = sqlite3_open_v2(path_.c_str(), &opened,
                                       SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE, nullptr);
    handle_.reset(opened);
    if (status != SQLITE_OK) fail_with(status);
    sqlite3_busy_handler(opened, wait_for_lock, this);
    // The journal mode stays as it is. WAL would be faster, but it holds locks between
    // transactions, which a second copy of SQLite in the process (Python's, say) silently releases.
    run("PRAGMA synchronous = EXTRA", {}, true);
  }

  static bool is_usable() { return true; }

  Answer run(const std::string& sql, const Parameters& parameters, bool /*writes*/) override {
    const Statement in_use(prepared(sql), sqlite3_reset);
    sqlite3_stmt* statement = in_use.get();
    // To SQLite "$2" is a name, and its index is where it first appears.
    for (int i = 1; i <= sqlite3_bind_parameter_count(statement); ++i) {
      const std::string& value =
          parameters.at(std::stoul(sqlite3_bind_parameter_name(statement, i) + 1) - 1);
      const int status =
          sqlite3_bind_text64(statement, i, value.data(), value.size(), SQLITE_STATIC, SQLITE_UTF8);
      if (status != SQLITE_OK) fail_with(status);
    }
    Answer answer;
    int status = SQLITE_OK;
    while ((status = sqlite3_step(statement)) == SQLITE_ROW) {
      Row& row = answer.rows.emplace_back(sqlite3_column_count(statement));
      for (int i = 0; i < std::ssize(row); ++i) {
        const auto* text = reinterpret_cast<const char*>(sqlite3_column_text(statement, i));
        if (text != nullptr) row[i].emplace(text, sqlite3_column_bytes(statement, i));
      }
    }
    if (status != SQLITE_DONE) fail_with(status);
    answer.changed = sqlite3_changes64(handle_.get());
    return answer;
  }

  std::set<std::string> columns_of(const std::string& table) override {
    std::set<std::string> columns;
    for (const Row& row : query("SELECT name FROM pragma_table_info($1)", {table})) {
      columns.insert(to_lower(row[0].value_or("")));
    }
    return columns;
  }

  bool transaction(const std::function<bool(SqlConnection&)>& body) {
    // A transaction that began by reading could not wait for the write lock without deadlock.
    execute("BEGIN IMMEDIATE");
    try {
      const bool keep = body(*this);
      execute(keep ? "COMMIT" : "ROLLBACK");
      return keep;
    } catch (...) {
      sqlite3_exec(handle_.get(), "ROLLBACK", nullptr, nullptr, nullptr);
      throw;
    }
  }

 private:
  using Statement = std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)>;

  sqlite3_stmt* prepared(const std::string& sql) {
    if (const auto found = statements_.find(sql); found != statements_.end())
      return found->second.get();
    if (statements_.size() == kMaxPreparedStatements) statements_.clear();
    sqlite3_stmt* statement = nullptr;
    const int status = sqlite3_prepare_v2(handle_.get(), sql.c_str(), -1, &statement, nullptr);
    if (status != SQLITE_OK) fail_with(status);
    statements_.emplace(sql, Statement(statement, sqlite3_finalize));
    return statement;
  }

  static int wait_for_lock(void* self, int tries) noexcept {
    const Connection& connection = *static_cast<Connection*>(self);
    Runtime& runtime = *connection.runtime_;
    constexpr int kTriesInTenSeconds = 2000;
    try {
      if (tries == kTriesInTenSeconds) {
        runtime.warn(str("still waiting for another process to release {}", connection.path_));
      }
      const uint64_t longest_ms = std::min(tries + 1, 9);
      runtime.sleep_ms(static_cast<int64_t>(1 + runtime.random() % longest_ms));
      return 1;
    } catch (const std::exception&) {
      return 0;
    }
  }

  static ErrorCode code_of(int status, int extended_status) {
    if (extended_status == SQLITE_CONSTRAINT_PRIMARYKEY ||
        extended_status == SQLITE_CONSTRAINT_UNIQUE)
      return kAlreadyExists;
    switch (status) {
      case SQLITE_CORRUPT:
      case SQLITE_NOTADB: return kCorrupt;
      case SQLITE_READONLY:
      case SQLITE_PERM:
      case SQLITE_CANTOPEN:
      case SQLITE_CONSTRAINT:
      case SQLITE_BUSY: return kDenied;
      default: return kIo;
    }
  }

  [[noreturn]] void fail_with(int status) const {
    if (status == SQLITE_BUSY) runtime_->check_interrupt();
    fail(code_of(status, sqlite3_extended_errcode(handle_.get())), "the catalog {}: {}", path_,
         sqlite3_errmsg(handle_.get()));
  }

  std::string path_;
  std::shared_ptr<Runtime> runtime_;
  std::unique_ptr<sqlite3, int (*)(sqlite3*)> handle_;
  std::unordered_map<std::string, Statement> statements_;
};

class SqliteDatabase : public Database {
 public:
  SqliteDatabase(std::string path, const std::shared_ptr<Runtime>& runtime, bool has_one_writer)
      : path_(std::move(path)),
        may_write_(has_one_writer),
        runtime_(runtime),
        pool_(
            1, [this, runtime] { return std::make_unique<Connection>(path_, runtime); }, runtime) {}

  Answer run(const std::string& sql, const Parameters& parameters, bool writes) override {
    if (writes) require_sound_locks();
    return pool_.borrow()->run(sql, parameters, writes);
  }

  std::set<std::string> columns_of(const std::string& table) override {
    if (access(path_.c_str(), F_OK) != 0 && errno == ENOENT) return {};
    return pool_.borrow()->columns_of(table);
  }

  bool transaction(const std::function<bool(SqlConnection&)>& body) override {
    require_sound_locks();
    return pool_.borrow()->transaction(body);
  }

  std::string title() const override { return path_; }
  std::string identity() override { return std::string(kSqliteIdentity) + real_path(path_).path; }
  std::string file() const override { return path_; }
  Runtime& runtime() const override { return *runtime_; }

 private:
  void require_sound_locks() {
    if (may_write_) return;
    if (const auto type = mount_with_local_locks(path_)) {
      fail(kDenied,
           "the catalog {} lies on a {} mount, whose locks reach no other machine, so writers on "
           "two "
           "would lose commits. If only this machine writes, set sqlite.single-writer=true; "
           "otherwise use PostgreSQL or a REST catalog",
           path_, printable(*type));
    }
    may_write_ = true;
  }

  std::string path_;
  std::atomic<bool> may_write_;
  std::shared_ptr<Runtime> runtime_;
  Pool<Connection> pool_;
};

}  // namespace

std::shared_ptr<Database> make_sqlite_database(std::string path,
                                               const std::shared_ptr<Runtime>& runtime,
                                               bool has_one_writer) {
  return std::make_shared<SqliteDatabase>(std::move(path), runtime, has_one_writer);
}

}  // namespace nunatak
