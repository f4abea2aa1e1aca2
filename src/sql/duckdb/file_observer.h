#pragma once

#include <functional>
#include <string>
#include <vector>

namespace nunatak {

// Hears of the files that DuckDB finds and opens by itself. Any thread may call it.
class FileObserver {
 public:
  using Paths = std::vector<std::string>;

  virtual ~FileObserver() = default;
  virtual void note_file(const std::string& local_path) = 0;  // Before it is opened.
  // The paths that match the pattern, which `list` would find.
  virtual Paths matches(const std::string& pattern, const std::function<Paths()>& list) = 0;
};

}  // namespace nunatak
