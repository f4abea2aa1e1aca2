// What one statement has read besides tables, so that it reads the same if it is run again.
#pragma once

#include <map>
#include <mutex>

#include "rows/load/file_rows.h"
#include "sql/duckdb/sql_engine.h"

namespace nunatak::sql {

class KeptSources : public FileObserver {
 public:
  void note_file(const std::string& path) override;
  Paths matches(const std::string& pattern, const std::function<Paths()>& list) override;
  // Throws kConflict if a file has changed, or was a pipe.
  void check_files();
  void clear();

  std::map<std::string, std::shared_ptr<const Relation>> frames;  // By name.
  std::map<std::string, std::shared_ptr<const FileRows>> files;   // By format and path.
  std::string salt;  // For a catalog's masks; empty until one needs it.

 private:
  std::mutex mutex_;
  std::map<std::string, Source> opened_;
  std::map<std::string, Paths> listed_;
};

}  // namespace nunatak::sql
