// SQL with its parameters, or rows with the table that they go to.
#pragma once

#include "apps/adbc/connection.h"
#include "rows/arrow/batch.h"
#include "sql/statements/driver_calls.h"

namespace nunatak::adbc {

class Statement {
 public:
  explicit Statement(std::shared_ptr<Connection> connection) : connection_(std::move(connection)) {}

  void set_query(std::string text);
  void set_option(const std::string& key, const char* value);
  void bind(Rows rows) { bound_ = std::move(rows); }
  void prepare() const;
  void cancel() { connection_->cancel(); }

  // Without `out`, a query is read to its end. Gives the number of rows changed or read, or -1 if
  // that is not known yet.
  int64_t execute(ArrowArrayStream* out);
  Fields describe();

 private:
  sql::ParameterRows take_parameters();
  SqlResult run(SqlSession& session);

  std::shared_ptr<Connection> connection_;
  std::optional<std::string> query_;
  std::optional<Rows> bound_;
  bool binds_by_name_ = false;
  std::optional<std::string> table_, space_, catalog_;
  sql::Ingest ingest_;
};

// The name of a table that may lack its catalog or its namespace.
sql::Parts table_parts(const sql::Session& session, const std::optional<std::string>& catalog,
                       const std::optional<std::string>& space, const std::string& table);

}  // namespace nunatak::adbc
