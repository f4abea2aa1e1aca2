// A database is a catalog's settings and budget. A connection is a SQL session on it.
#pragma once

#include <atomic>
#include <mutex>

#include "sql/session/session.h"

namespace nunatak::adbc {

bool parse_flag(std::string_view key, std::string_view value);

class Database {
 public:
  void set_option(const std::string& key, const std::string& value);
  void init();
  // All the sessions share the threads and the budget, but each is cancelled by itself.
  SqlSession open(std::function<bool()> interrupted) const;

 private:
  ConnectOptions options_;
  SqlOptions sql_options_;
  std::shared_ptr<Runtime> runtime_;
};

class Connection {
 public:
  void init(const Database& database);
  void set_option(const std::string& key, const std::string& value);
  std::string option(const std::string& key);
  void end_transaction(std::string_view how);  // COMMIT or ROLLBACK.
  // Any thread may call it. It stops the running call, and open results until the next call.
  void cancel() { *is_cancelled_ = true; }

  // Gives `use` the session, to one thread at a time.
  template <typename Use>
  auto with_session(Use&& use) {
    const std::lock_guard lock(mutex_);
    *is_cancelled_ = false;
    return use(session());
  }

 private:
  SqlSession& session();

  std::mutex mutex_;
  std::optional<SqlSession> session_;
  std::vector<std::pair<std::string, std::string>> early_options_;
  std::shared_ptr<std::atomic<bool>> is_cancelled_ = std::make_shared<std::atomic<bool>>();
};

}  // namespace nunatak::adbc
