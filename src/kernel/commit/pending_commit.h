// A transaction on one table, from its first change to its commit. Invariants:
//  - The catalog's swap is the only moment of commit, and all that it names is durable before it.
//  - Files are never overwritten.
//  - Staged files are removed only after a definite refusal, and only then is it sent again.
#pragma once

#include <memory>
#include <set>
#include <vector>

#include "kernel/catalog/name_changes.h"
#include "kernel/commit/stage.h"
#include "kernel/commit/turn.h"
#include "nunatak/error.h"

namespace nunatak {

class PendingCommit {
 public:
  // For a new table, `base` has empty metadata and no location.
  PendingCommit(Context context, std::shared_ptr<CatalogBackend> catalog, TableName name,
                TableState base);
  PendingCommit(const PendingCommit&) = delete;
  PendingCommit& operator=(const PendingCommit&) = delete;
  ~PendingCommit();

  // The version that it builds on.
  LoadedTable table() const { return {context_, catalog_, name_, base_}; }
  const TableMetadata& base() const { return *base_.metadata; }
  // The table with all changes so far.
  const MetadataPtr& current() const { return current_; }

  // Throws kConflict if current() lacks a change that was put off.
  void check_current() const;
  // Throws unless another change can be added.
  void check_open() const;

  // For a change that read no rows, and finds that expiry has deleted the manifests of its parent.
  // One that is put off is built by commit(), on the newest version, and no other can follow it.
  enum class IfExpired { kFail, kPutOff };

  // Adds `updates`, then `change`: both or, if this throws, neither. On a retry the updates are
  // repeated as they are, and conflict if what they replace has changed.
  void add(Updates updates, std::optional<FileChange> change = {},
           IfExpired if_expired = IfExpired::kFail);
  // For a change that found nothing to do. It adds no snapshot, but the rest of the transaction
  // may rely on what it read, so its guard is still checked.
  void add_guard(FileChange empty_change);
  // The same for what was read in base(), or earlier, before any of the changes.
  void add_guard_in_front(FileChange empty_change);

  // For a statement of several steps, which must leave none if a later one fails.
  struct Savepoint {
    size_t steps = 0;
    size_t updates = 0;
    MetadataPtr current;
  };
  Savepoint savepoint() const { return {steps_.size(), updates_.size(), current_}; }
  void return_to(const Savepoint& savepoint);

  // For updates that are worked out anew on each version that the commit meets.
  using Recipe = std::function<Updates(const MetadataPtr& table)>;
  void add_recipe(Recipe recipe);
  // The same for part of the summary of each snapshot that is added from now on.
  using Summarize = std::function<Properties(const MetadataPtr& table)>;
  void summarize_with(Summarize summarize) { summarize_ = std::move(summarize); }

  // Throws kConflict, kCommitUnknown, or kAlreadyExists if another writer created the table.
  TableState commit() { return commit_together({this})[0]; }
  // Commits to several tables of one catalog, all or none. `names` need a NameCommitter, and a
  // table that has changed.
  static std::vector<TableState> commit_together(const std::vector<PendingCommit*>& all,
                                                 const NameChanges& names = {});

  // For a statement whose attempts each have a PendingCommit.
  const std::shared_ptr<Turn>& turn() const { return turn_; }
  void use_turn(std::shared_ptr<Turn> turn) { turn_ = std::move(turn); }

  bool is_empty() const { return updates_.empty() && !has_put_off_; }
  bool may_have_landed() const { return may_have_landed_; }

 private:
  struct Step {
    bool is_blind() const;  // It relies on nothing that it read in the table.

    Updates updates;
    std::vector<Requirement> requirements;
    std::set<std::string> fast_forwards;
    std::unique_ptr<StagedChange> staged;
    std::optional<FileChange> empty_change;
    bool copies_new_row_ids = false;
    Recipe recipe;
    Summarize summarize;
    std::set<int64_t> cleared;  // Other writers' snapshots that are known not to conflict.
    bool is_stale = false;      // An earlier step has other delete files than this one saw.
  };

  void check_not_over() const;
  void run(Step& step);
  void check_or_resolve(Step& step, const MetadataPtr& table);
  void run_or_put_off(Step& step);
  // The newest version, if the error is a missing file and a snapshot of base() has expired.
  std::optional<TableState> version_after_expiry(const Error& error) const;
  void fail_if_landed(const std::optional<TableState>& newest);
  void catch_up(bool may_take_turn);
  void rebase(TableState newer);
  static void commit_with_retries(const std::vector<PendingCommit*>& all, const NameChanges& names);
  TableCommit prepare(bool may_take_turn);
  TableState settle(const CommitResult& result);
  bool has_landed(const TableState& state, const std::string& location) const;
  bool shows_own_snapshot(const TableState& state) const;

  Context context_;
  std::shared_ptr<CatalogBackend> catalog_;
  TableName name_;
  TableState base_;
  std::shared_ptr<Turn> turn_;

  Summarize summarize_;
  std::vector<Step> steps_;
  std::set<int64_t> own_snapshots_;
  MetadataPtr current_;
  Updates updates_;  // From base_ to current_.
  TableState landed_;
  bool has_put_off_ = false;
  bool over_ = false;
  bool may_have_landed_ = false;
};

}  // namespace nunatak
