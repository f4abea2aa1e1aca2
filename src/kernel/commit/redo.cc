#include "kernel/commit/redo.h"

#include <algorithm>
#include <chrono>

#include "kernel/base/error.h"
#include "kernel/commit/retry.h"

namespace nunatak {

void Redo::enlist(PendingCommit& pending) {
  if (pending.table().state.location.empty()) return;
  table_ = pending.table();
  if (!turn_) turn_ = pending.turn();
  pending.use_turn(turn_);
}

bool Redo::is_worth_another_try(const Error& error) {
  if (!turn_ || (error.code() != kConflict && error.code() != kNotFound)) return false;
  newest_ = table_->backend->load(table_->name, table_->state);
  if (!newest_ || newest_->metadata->uuid != table_->metadata().uuid) return false;
  const auto has_expired = [&](const auto& snapshot) {
    return newest_->metadata->find_snapshot(snapshot->id) == nullptr;
  };
  return std::exchange(turn_->was_overtaken, false) ||
         std::ranges::any_of(table_->metadata().snapshots, has_expired);
}

void Redo::run(const std::function<void()>& attempt) {
  std::exception_ptr conflict;
  const auto try_once = [&] {
    // Which table's runtime applies is not known until the attempt has enlisted it.
    const auto started = std::chrono::steady_clock::now();
    try {
      // A quick statement holds the lock from its first read, so that it does not lose again.
      const auto lock = turn_ && !turn_->is_slow() ? turn_->queue(table_->metadata()) : nullptr;
      if (turn_) {
        newest_ = turn_->await(*newest_);
        table_->require_same(*newest_);
        table_->state = *newest_;
      }
      attempt();
      return true;
    } catch (const Error& error) {
      if (!is_worth_another_try(error)) throw;
      conflict = std::current_exception();
    }
    turn_->note_loss((std::chrono::steady_clock::now() - started) / std::chrono::milliseconds(1));
    return false;
  };
  if (try_once()) return;

  CommitRetries limits = CommitRetries::of(newest_->metadata->properties);
  const std::shared_ptr<Runtime> runtime = table_->context.runtime;
  if (limits.max_retries-- == 0 || limits.timeout_ms == 0 ||
      !retry_commit(*runtime, limits, try_once))
    std::rethrow_exception(conflict);
}

}  // namespace nunatak
