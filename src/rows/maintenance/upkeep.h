// What a long-running writer does for its table as it goes.
#pragma once

#include <deque>

#include "kernel/retention/file_set.h"
#include "nunatak/maintenance.h"

namespace nunatak {

class Upkeep {
 public:
  // In words, for the user. Empty for a table that is left alone.
  static std::string policy_of(const Table& table);

  // Now and then compacts and expires. A failure is only a warning.
  void after_commit(const Table& table);

 private:
  void limit_history(const Table& table);

  int64_t commits_ = 0;         // Since the last visit.
  int64_t snapshots_left_ = 0;  // By that visit.
  // The files of expired snapshots, and when no reader can be using them any more.
  std::deque<std::pair<int64_t, FileSet>> kept_;
};

// The steps of maintain() whose cost follows what was written lately.
MaintenanceReport maintain_in_passing(const Table& table);

}  // namespace nunatak
