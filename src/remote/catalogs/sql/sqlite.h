#pragma once

#include "remote/catalogs/sql/database.h"

namespace nunatak {

inline constexpr std::string_view kSqliteIdentity = "sqlite:";  // The file's path follows.

// One connection, which threads take in turn. It waits for other processes' locks for as long as
// they last, so nobody sees "database is locked". The first statement creates the file and its
// folder, but columns_of() does not. Where locks reach no other machine, it writes only with
// `has_one_writer`.
std::shared_ptr<Database> make_sqlite_database(std::string path,
                                               const std::shared_ptr<Runtime>& runtime,
                                               bool has_one_writer = false);

}  // namespace nunatak
