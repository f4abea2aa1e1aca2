// Runs a statement again when another commit has changed what it read.
#pragma once

#include "kernel/commit/pending_commit.h"

namespace nunatak {

class Redo {
 public:
  // Calls `attempt` until it ends without a conflict, within the limits of commit.retry.*. An
  // attempt changes one table, enlists that commit, and makes it.
  void run(const std::function<void()>& attempt);
  void enlist(PendingCommit& pending);

  // What the attempt should build on. Unset for the first.
  const std::optional<TableState>& newest() const { return newest_; }

 private:
  bool is_worth_another_try(const Error& error);

  std::optional<LoadedTable> table_;  // As the last attempt found it.
  std::shared_ptr<Turn> turn_;
  std::optional<TableState> newest_;
};

}  // namespace nunatak
