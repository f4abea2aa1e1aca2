#pragma once

#include <map>
#include <string>
#include <unordered_map>
#include <vector>

#include "kernel/catalog/deletion_gate.h"

namespace nunatak {

// Files that a table no longer needs. They are told apart by path alone, so one that a snapshot
// calls s3://b/f and another s3a://b/f is one file.
class FileSet {
 public:
  void add(const std::string& path, FileKind kind);
  void erase(const std::string& path);
  bool empty() const { return files_.empty(); }

  // Each leaves only some, and gives how many it took out. Under a ban, none is deletable.
  int64_t keep_owned(DeletionGate& gate);
  int64_t keep_deletable(DeletionGate& gate);

  // Each list is sorted.
  std::map<FileKind, std::vector<std::string>> by_kind() const;

  // Leaves first, so that what a crash leaves behind can still be found.
  std::map<FileKind, int64_t> remove(DeletionGate& gate) const;

 private:
  std::unordered_map<std::string, std::pair<std::string, FileKind>> files_;
};

}  // namespace nunatak
