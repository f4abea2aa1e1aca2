// The server's own tables, which replicas share: accounts, sessions, keys, folders, leases and the
// audit log.
#pragma once

#include <exception>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "nunatak/catalog.h"
#include "remote/catalogs/sql/database.h"

namespace nunatak::server {

// In every statement $1 is the catalog's name, and the parameters given begin at $2.
class State {
 public:
  using Parameters = SqlConnection::Parameters;
  using Row = std::vector<std::string>;

  // Without a URI: a PostgreSQL catalog's own database, or a file beside a SQLite catalog.
  State(const Catalog& catalog, const std::string& uri);

  std::vector<Row> query(const std::string& sql, Parameters parameters = {});
  // Durable once it returns how many rows changed. Writes that wait together share a transaction.
  int64_t execute(std::string sql, Parameters parameters = {});
  // Written with the next execute() or flush(), and lost if that fails.
  void defer(std::string sql, Parameters parameters);
  void flush();

  std::string title() const { return database_->title(); }
  // The SQLite files of the catalog and of this.
  const std::vector<std::string>& files() const { return files_; }

 private:
  struct Write {
    std::string sql;
    Parameters parameters;
    bool is_over = false;
    int64_t changed = 0;
    std::exception_ptr failure;
  };

  std::shared_ptr<Write> enqueue(std::string sql, Parameters parameters);
  void write_waiting();

  std::string catalog_name_;
  std::shared_ptr<Database> database_;
  std::vector<std::string> files_;

  std::mutex queue_mutex_;
  std::vector<std::shared_ptr<Write>> waiting_;
  std::mutex write_mutex_;
};

// SHA-256, in hexadecimal.
std::string digest_of(std::string_view text);

}  // namespace nunatak::server
