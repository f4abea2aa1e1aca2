#include "remote/catalogs/sql/postgres.h"

#include <libpq-fe.h>
#include <poll.h>

#include <atomic>
#include <unordered_map>

#include "kernel/base/bytes.h"
#include "kernel/base/error.h"
#include "kernel/base/text.h"
#include "remote/catalogs/pool.h"
#include "remote/http/transport.h"

namespace nunatak {
namespace {

constexpr size_t kMaxPreparedStatements = 256;
constexpr int kMaxReconnections = 4;
constexpr int kMaxCollisions = 200;

// Nothing changed, and another try may succeed.
struct Disconnected : Unsent {
  using Unsent::Unsent;
};
// After a failover, the old primary may go on serving its connections as a replica.
struct ReadOnly : Error {
  explicit ReadOnly(const std::string& message) : Error(kDenied, message) {}
};
struct Collided : Unsent {
  using Unsent::Unsent;
};

using Result = std::unique_ptr<PGresult, void (*)(PGresult*)>;

std::string field_of(const PGresult* result, int field) {
  const char* text = PQresultErrorField(result, field);
  return text == nullptr ? "" : text;
}

std::string first_line(std::string_view text) { return printable(text.substr(0, text.find('\n'))); }

// These limits are checked after the password. libpq gives no SQLSTATE when connecting fails.
bool says_server_is_full(std::string_view cause) {
  return cause.find("remaining connection slots") != cause.npos ||
         cause.find("too many connections") != cause.npos;
}

class Connection final : public SqlConnection {
 public:
  Connection(const PostgresAddress& address, std::atomic<bool>& prepares, Runtime& runtime)
      : address_(address), prepares_(prepares), runtime_(runtime), handle_(nullptr, PQfinish) {
    std::vector<const char*> keys;
    std::vector<const char*> values;
    for (const auto& [key, value] : address.keywords) {
      keys.push_back(key.c_str());
      values.push_back(value.c_str());
    }
    keys.push_back(nullptr);
    values.push_back(nullptr);
    handle_.reset(PQconnectdbParams(keys.data(), values.data(), /*expand_dbname=*/0));
    if (PQstatus(handle_.get()) != CONNECTION_OK) {
      const std::string_view cause = PQerrorMessage(handle_.get());
      const std::string message = described(cause);
      if (PQconnectionUsedPassword(handle_.get()) != 0 && !says_server_is_full(cause)) {
        throw Error(kDenied, message);
      }
      throw Disconnected(message);
    }
    PQsetNoticeProcessor(handle_.get(), [](void*, const char*) {}, nullptr);
  }

  // An idle server speaks only to say that it is closing.
  bool is_usable() { return !is_broken_ && !in_transaction() && !is_readable(0); }

  Answer run(const std::string& sql, const Parameters& parameters, bool writes) override {
    std::vector<const char*> values;
    for (const std::string& value : parameters) {
      if (value.find('\0') != value.npos)
        fail(kInvalidArgument, "PostgreSQL cannot hold text with a zero byte");
      values.push_back(value.c_str());
    }
    const int count = static_cast<int>(values.size());
    const std::string name = parameters.empty() ? "" : prepared_name(sql);
    const bool commits = in_transaction() ? sql == "COMMIT" : writes;
    PGconn* handle = handle_.get();
    const Result result = await(
        name.empty()
            ? PQsendQueryParams(handle, sql.c_str(), count, nullptr, values.data(), nullptr,
                                nullptr, 0)
            : PQsendQueryPrepared(handle, name.c_str(), count, values.data(), nullptr, nullptr, 0),
        commits);
    if (sql == "COMMIT" && sql != PQcmdStatus(result.get()))
      throw Unsent(described("the transaction had failed, and was rolled back"));

    Answer answer{.changed = parse_number<int64_t>(PQcmdTuples(result.get())).value_or(0)};
    for (int i = 0; i < PQntuples(result.get()); ++i) {
      Row& row = answer.rows.emplace_back(PQnfields(result.get()));
      for (int j = 0; j < std::ssize(row); ++j) {
        if (PQgetisnull(result.get(), i, j) == 0) row[j] = PQgetvalue(result.get(), i, j);
      }
    }
    return answer;
  }

  std::set<std::string> columns_of(const std::string& table) override {
    std::set<std::string> columns;
    for (const Row& row : query("SELECT attname FROM pg_attribute WHERE attrelid = to_regclass($1) "
                                "AND attnum > 0 AND NOT attisdropped",
                                {table})) {
      columns.insert(to_lower(row[0].value_or("")));
    }
    return columns;
  }

  bool transaction(const std::function<bool(SqlConnection&)>& body) {
    query("BEGIN ISOLATION LEVEL SERIALIZABLE");
    try {
      if (body(*this)) {
        execute("COMMIT");
        return true;
      }
    } catch (...) {
      roll_back();
      throw;
    }
    roll_back();
    return false;
  }

 private:
  bool in_transaction() const { return PQtransactionStatus(handle_.get()) != PQTRANS_IDLE; }

  bool is_readable(int within_ms) const {
    pollfd watched{PQsocket(handle_.get()), POLLIN, 0};
    return poll(&watched, 1, within_ms) > 0;
  }

  void roll_back() noexcept {
    try {
      if (!is_broken_ && in_transaction()) execute("ROLLBACK");
    } catch (const std::exception&) {
      is_broken_ = true;  // Closing it does the same.
    }
  }

  // Preparing costs a round trip, so it waits for the second use. Behind a pooler other clients
  // share our names, so a name must mean one statement to all.
  std::string prepared_name(const std::string& sql) {
    if (!prepares_ || (names_.size() == kMaxPreparedStatements && !names_.contains(sql))) return "";
    const auto [known, is_first_use] = names_.try_emplace(sql);
    if (!is_first_use && known->second.empty()) {
      const std::string name = str("nunatak_{}_{}_{}", sql.size(), murmur3(sql), crc32(sql));
      await(PQsendPrepare(handle_.get(), name.c_str(), sql.c_str(), 0, nullptr), false);
      known->second = name;
    }
    return known->second;
  }

  Result await(int was_sent, bool commits) {
    PGconn* handle = handle_.get();
    is_broken_ = true;
    if (was_sent == 0) lose(PQerrorMessage(handle), commits);
    Result first(nullptr, PQclear);
    for (const int64_t deadline = runtime_.now_ms() + address_.timeout_ms;;) {
      while (PQisBusy(handle) != 0) {
        if (is_readable(50)) {
          if (PQconsumeInput(handle) == 0) lose(PQerrorMessage(handle), commits);
        } else if (runtime_.interrupted && runtime_.interrupted()) {
          fail(commits ? kCommitUnknown : kCancelled, "interrupted");
        } else if (runtime_.now_ms() > deadline) {
          const std::string message = described(str("no answer in {} ms", address_.timeout_ms));
          if (commits) throw Error(kCommitUnknown, message);
          throw Unsent(message);
        }
      }
      Result next(PQgetResult(handle), PQclear);
      if (!next) break;
      // An error may follow a success, since a statement ends before its own commit does.
      if (!first || is_success(first.get())) first = std::move(next);
    }
    if (!first || PQstatus(handle) != CONNECTION_OK) lose(PQerrorMessage(handle), commits);
    is_broken_ = false;
    if (!is_success(first.get())) refuse(first.get(), commits);
    return first;
  }

  static bool is_success(const PGresult* result) {
    return PQresultStatus(result) == PGRES_COMMAND_OK || PQresultStatus(result) == PGRES_TUPLES_OK;
  }

  [[noreturn]] void lose(std::string_view cause, bool commits) {
    is_broken_ = true;
    if (commits) throw Error(kCommitUnknown, described(cause));
    throw Disconnected(described(cause));
  }

  [[noreturn]] void refuse(const PGresult* result, bool commits) {
    const std::string state = field_of(result, PG_DIAG_SQLSTATE);
    const bool is_in_doubt = state.empty() || state.starts_with("08") || state == "40003" ||
                             field_of(result, PG_DIAG_SEVERITY_NONLOCALIZED) != "ERROR";
    if (is_in_doubt) lose(PQresultErrorMessage(result), commits);
    const std::string message = described(field_of(result, PG_DIAG_MESSAGE_PRIMARY));
    if (state == "26000" || state == "42P05") {
      prepares_ = false;  // A pooler gives each transaction another session.
      throw Collided(message);
    }
    if (state == "40001" || state == "40P01") throw Collided(message);
    if (state == "23505" || state == "42P07" || state == "42710")
      throw Error(kAlreadyExists, message);
    if (state == "25006") {
      is_broken_ = true;
      throw ReadOnly(message);
    }
    if (state == "42501") throw Error(kDenied, message);
    if (state == "42883" || state == "0A000") throw Error(kUnsupported, message);
    if (state.starts_with("22") || state.starts_with("23")) throw Error(kInvalidArgument, message);
    throw Unsent(message);
  }

  std::string described(std::string_view cause) const {
    return str("the catalog {}: {}", address_.title, first_line(cause));
  }

  const PostgresAddress& address_;
  std::atomic<bool>& prepares_;
  Runtime& runtime_;
  std::unique_ptr<PGconn, void (*)(PGconn*)> handle_;
  std::unordered_map<std::string, std::string> names_;  // By statement.
  bool is_broken_ = false;
};

class PostgresDatabase : public Database {
 public:
  PostgresDatabase(PostgresAddress address, std::shared_ptr<Runtime> runtime)
      : address_(std::move(address)),
        runtime_(std::move(runtime)),
        pool_(
            address_.max_connections,
            [this] { return std::make_unique<Connection>(address_, prepares_, *runtime_); },
            runtime_) {}

  Answer run(const std::string& sql, const Parameters& parameters, bool writes) override {
    return persist<Answer>([&](Connection& one) { return one.run(sql, parameters, writes); });
  }

  std::set<std::string> columns_of(const std::string& table) override {
    return persist<std::set<std::string>>([&](Connection& one) { return one.columns_of(table); });
  }

  bool transaction(const std::function<bool(SqlConnection&)>& body) override {
    return persist<bool>([&](Connection& one) { return one.transaction(body); });
  }

  std::string title() const override { return address_.title; }
  // A replica has its primary's system identifier, and a restored dump has another.
  std::string identity() override {
    std::string system;
    try {
      system = query("SELECT system_identifier FROM pg_control_system()").at(0)[0].value_or("");
    } catch (const Error& error) {
      if (error.code() != kDenied && error.code() != kUnsupported) throw;
    }
    const Row names = query("SELECT current_database(), current_schema()").at(0);
    return str("postgresql:{}/{}/{}", system, names[0].value_or(""), names[1].value_or(""));
  }
  Runtime& runtime() const override { return *runtime_; }

 private:
  template <typename T>
  T persist(const std::function<T(Connection&)>& work) {
    bool has_replaced = false;
    for (int reconnections = 0, collisions = 0;;) {
      try {
        return work(*pool_.borrow());
      } catch (const Disconnected&) {
        if (reconnections == kMaxReconnections) throw;
        runtime_->sleep_ms(10 << (2 * reconnections++));
      } catch (const ReadOnly&) {
        if (std::exchange(has_replaced, true)) throw;
        pool_.replace_all();
      } catch (const Collided&) {
        if (++collisions == kMaxCollisions) throw;
        runtime_->sleep_ms(static_cast<int64_t>(runtime_->random() % (2 * collisions + 1)));
      }
    }
  }

  const PostgresAddress address_;
  const std::shared_ptr<Runtime> runtime_;
  std::atomic<bool> prepares_ = true;
  Pool<Connection> pool_;
};

}  // namespace

std::shared_ptr<Database> make_postgres_database(PostgresAddress address,
                                                 std::shared_ptr<Runtime> runtime) {
  return std::make_shared<PostgresDatabase>(std::move(address), std::move(runtime));
}

}  // namespace nunatak
