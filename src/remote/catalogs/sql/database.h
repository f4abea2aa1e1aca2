// The little of SQL that SQLite and PostgreSQL share.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "kernel/base/runtime.h"
#include "nunatak/value.h"

namespace nunatak {

// Parameters stand for $1, $2 and so on, and each must be used. They and the results are text.
// Statements are kept prepared, so their text should not vary with the data.
//
// A write that throws kCommitUnknown, or a kIo other than Unsent, may have taken effect. A broken
// unique key is kAlreadyExists.
class SqlConnection {
 public:
  using Parameters = std::vector<std::string>;
  using Row = std::vector<std::optional<std::string>>;
  struct Answer {
    std::vector<Row> rows;
    int64_t changed = 0;
  };

  virtual ~SqlConnection() = default;

  // Outside a transaction it must only read, since it may be sent twice.
  std::vector<Row> query(const std::string& sql, const Parameters& parameters = {}) {
    return run(sql, parameters, /*writes=*/false).rows;
  }
  // Returns how many rows changed.
  int64_t execute(const std::string& sql, const Parameters& parameters = {}) {
    return run(sql, parameters, /*writes=*/true).changed;
  }
  // In lower case. None if there is no such table.
  virtual std::set<std::string> columns_of(const std::string& table) = 0;

  virtual Answer run(const std::string& sql, const Parameters& parameters, bool writes) = 0;
};

// Any thread may use it. It connects at first use, and again if a connection breaks.
class Database : public SqlConnection {
 public:
  // Runs as if it were alone, and commits if `body` returns true. `body` may be run again, and
  // must use only the connection that it is given.
  virtual bool transaction(const std::function<bool(SqlConnection&)>& body) = 0;
  // CREATE ... IF NOT EXISTS, safe against another process that does the same.
  void create_tables(const std::vector<std::string>& statements);
  // For messages. It holds no secret.
  virtual std::string title() const = 0;
  // The same by whatever address it is reached, and another for a copy.
  virtual std::string identity() = 0;
  virtual std::string file() const { return ""; }  // If it is kept in one.
  virtual Runtime& runtime() const = 0;
};

inline const std::string kSingleWriterSetting = "sqlite.single-writer";

// Takes SQLite's and PostgreSQL's URIs, as SQLAlchemy or JDBC spells them. Of the settings it reads
// that one, jdbc.*, clients and timeout-ms.
std::shared_ptr<Database> open_database(std::string_view uri, std::shared_ptr<Runtime> runtime,
                                        const Properties& settings = {});
// The URI that open_database() reads as this absolute path.
std::string sqlite_uri(const std::string& path);
// One that names the same database from any working folder.
std::string absolute_uri(const std::string& uri);

}  // namespace nunatak
