#pragma once

#include <duckdb/common/file_system.hpp>

#include "nunatak/error.h"
#include "nunatak/file_io.h"
#include "sql/duckdb/file_observer.h"

namespace nunatak {

// Lets queries read the files that they name in object stores. DuckDB reads local ones itself.
duckdb::unique_ptr<duckdb::FileSystem> make_object_files(std::shared_ptr<FileIO> io,
                                                         std::shared_ptr<FileObserver> observer);

// What DuckDB writes in this folder is kept in one file without a name. So nobody else can open
// it, and it is gone however the process ends.
inline constexpr const char* kSpillFolder = "nunatak-spill:";
duckdb::unique_ptr<duckdb::FileSystem> make_spill_files();

// Runs `body`, and throws its Error as DuckDB expects of a file system.
template <typename Body>
auto as_duckdbs(const Body& body) {
  try {
    return body();
  } catch (const Error& error) {
    throw duckdb::IOException(std::string(error.what()));
  }
}

}  // namespace nunatak
