// The files that a user loads.
#pragma once

#include "kernel/manifest/context.h"
#include "nunatak/load.h"
#include "rows/spill/spool.h"

namespace nunatak {

struct Source {
  std::string name;  // As the user spells it.
  std::string key;   // Absolute, and the same for each spelling.
  int64_t size = 0;
  int64_t modified_ms = 0;  // 0 if unknown.
  std::string etag;
  std::shared_ptr<InputFile> pipe;  // A copy of what a pipe gave, since a load may read it twice.

  const std::string& path() const;  // What to open, from any working folder.
};

// Without its key. Unset unless the path is that of a regular file.
std::optional<Source> local_source(const std::string& path);

// Before work is done again after a conflict. Throws kConflict if a local file is not as it was.
void check_unchanged(const Source& source);

// Any number of sources, in little memory.
class SourceList {
 public:
  using Cursor = std::function<std::optional<Source>()>;

  explicit SourceList(const Context& context);

  void add(Source source);
  // The list must outlive the cursor, and not change meanwhile.
  Cursor read() const;
  // Adds the sources to `out` in the order of their keys, each key once.
  void sort_into(SourceList& out) const;

  int64_t count() const { return count_; }
  int64_t bytes() const { return bytes_; }

 private:
  BatchSource batches() const;

  Context context_;
  std::unique_ptr<Spool> spool_;
  std::vector<Source> newest_;  // Not yet in the spool.
  std::map<std::string, std::shared_ptr<InputFile>> pipes_;
  int64_t count_ = 0;
  int64_t bytes_ = 0;
};

}  // namespace nunatak
