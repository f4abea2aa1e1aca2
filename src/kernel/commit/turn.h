// How Nunatak's writers make way for each other. No commit's safety rests on it.
//  - Where storage has locks, they queue to commit, since all but one of a race is wasted work.
//  - A slow writer that keeps losing to quick ones takes a lease in a table property. The others
//    hold their commits back until it has landed or the lease has lapsed.
#pragma once

#include <thread>

#include "kernel/catalog/loaded_table.h"

namespace nunatak {

// "HOLDER UNTIL_MS LENGTH_MS"
inline const std::string kTurnProperty = "nunatak.turn";

// One writer's standing with one table, across all its attempts.
class Turn {
 public:
  Turn(Context context, std::shared_ptr<CatalogBackend> catalog, TableName name);
  Turn(const Turn&) = delete;
  Turn& operator=(const Turn&) = delete;
  ~Turn();  // Gives it back, if no commit has.

  // Any waiting since the last loss is taken off the time.
  void note_loss(int64_t elapsed_ms);
  // Waits while another writer has the turn, and takes it if enough work has been lost. Gives the
  // newest version.
  TableState await(const TableState& known, bool may_take = true);
  // Waits for the lock, but only briefly, since its holder may be slow or stopped. It is held until
  // the result is dropped, or await() has to wait.
  [[nodiscard]] std::shared_ptr<void> queue(const TableMetadata& table);
  // Whether its work takes too long for others to queue behind.
  bool is_slow() const;
  // What a commit that follows await() must add, to end this lease or a lapsed one.
  Updates release(const TableMetadata& table);
  void note_landing() { may_hold_ = false; }

  bool was_overtaken = false;  // Another commit changed what the last attempt relied on.

 private:
  bool is_ours(const TableMetadata& table) const;
  bool must_wait(const TableMetadata& table);
  int64_t needed_ms() const { return 3 * longest_ms_ + 1000; }
  CommitResult write_lease(const TableState& base, int64_t length_ms);
  void keep_renewing();
  TableState load(const TableState& known);

  Context context_;
  std::shared_ptr<CatalogBackend> catalog_;
  TableName name_;
  std::string holder_;
  bool may_hold_ = false;
  std::weak_ptr<std::shared_ptr<void>> lock_;

  int losses_ = 0;
  int leases_in_a_row_ = 0;
  int losses_at_lease_ = 0;
  int64_t lost_ms_ = 0;
  int64_t longest_ms_ = 0;
  int64_t waited_ms_ = 0;

  std::string seen_lease_;
  int64_t seen_until_ms_ = 0;
  std::jthread renewer_;
};

}  // namespace nunatak
