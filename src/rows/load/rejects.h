#pragma once

#include "kernel/crypto/scratch_file.h"
#include "rows/load/reading.h"

namespace nunatak {

// The file of bad rows. They wait aside until their load is about to commit, since an attempt may
// start again. They reach the file before the commit, so that a crash repeats them and loses none.
class RejectsFile {
 public:
  // Throws if the path holds something other than rejects.
  RejectsFile(const std::string& path, bool appends);

  void add(std::string_view lines);
  void forget_waiting() { waiting_bytes_ = waiting_rows_ = 0; }
  int64_t waiting_rows() const { return waiting_rows_; }
  void write_waiting() const;

 private:
  Descriptor file_;
  bool appends_;
  std::optional<ScratchFile> waiting_;
  int64_t waiting_bytes_ = 0;
  int64_t waiting_rows_ = 0;
};

}  // namespace nunatak
