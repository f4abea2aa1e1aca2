#pragma once

#include "remote/catalogs/sql/database.h"

namespace nunatak {

// Where a database is, and who connects. What the URI leaves out, libpq takes from PGHOST,
// PGPASSWORD, ~/.pgpass and the like.
struct PostgresAddress {
  // Errors repeat no part of the URI that could be a password.
  PostgresAddress(std::string_view uri, const Properties& settings);

  Properties keywords;  // libpq's.
  std::string title;
  size_t max_connections;
  int64_t timeout_ms;  // For which a statement may go unanswered.
};

std::shared_ptr<Database> make_postgres_database(PostgresAddress address,
                                                 std::shared_ptr<Runtime> runtime);

}  // namespace nunatak
