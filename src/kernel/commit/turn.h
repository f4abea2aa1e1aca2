// Keeps a slow writer from losing to quick ones for ever. It takes a lease in a table property, and
// Nunatak's other writers hold their commits back until it has landed or the lease has lapsed. This
// is only a courtesy: no commit's safety rests on it.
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
  TableState await(TableState newest, bool may_take = true);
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

  int losses_ = 0;
  int losses_with_turn_ = 0;
  int losses_at_lease_ = 0;
  int64_t lost_ms_ = 0;
  int64_t longest_ms_ = 0;
  int64_t waited_ms_ = 0;

  std::string seen_lease_;
  int64_t seen_until_ms_ = 0;
  std::jthread renewer_;
};

}  // namespace nunatak
