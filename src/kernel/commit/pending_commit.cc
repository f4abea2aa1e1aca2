#include "kernel/commit/pending_commit.h"

#include <algorithm>

#include "kernel/base/error.h"
#include "kernel/commit/conflicts.h"
#include "kernel/commit/rebase.h"
#include "kernel/commit/resolver.h"
#include "kernel/commit/retry.h"
#include "kernel/manifest/manifest_list.h"

namespace nunatak {
namespace {

using Outcome = CommitResult::Outcome;

// Whether the change's files may store row ids that an earlier step of its transaction handed out.
bool copies_new_row_ids(const FileChange& change, const TableMetadata& base) {
  const auto has_new_ids = [&](const EntryPtr& entry) {
    return entry->file.first_row_id >= base.next_row_id;
  };
  return std::ranges::count(change.added, Content::kData, &DataFile::content) > 0 &&
         (std::ranges::any_of(change.removed, has_new_ids) ||
          std::ranges::any_of(change.guard.touched, has_new_ids));
}

// The refs that the updates move to a descendant of where they are.
std::set<std::string> fast_forwards(const TableMetadata& table, const Updates& updates) {
  std::set<std::string> names;
  for (const Update& each : updates) {
    const auto* set = std::get_if<update::SetRef>(&each);
    if (set == nullptr) continue;
    const auto line = table.ancestry(table.find_snapshot(set->ref.snapshot_id));
    if (std::ranges::count(line, table.head(set->name)) > 0) names.insert(set->name);
  }
  return names;
}

}  // namespace

PendingCommit::PendingCommit(Context context, std::shared_ptr<CatalogBackend> catalog,
                             TableName name, TableState base)
    : context_(std::move(context)),
      catalog_(std::move(catalog)),
      name_(std::move(name)),
      base_(std::move(base)),
      turn_(std::make_shared<Turn>(context_, catalog_, name_)),
      current_(base_.metadata) {}

PendingCommit::~PendingCommit() {
  if (may_have_landed_) return;
  for (const Step& step : steps_) {
    if (step.staged) step.staged->abandon();
  }
}

void PendingCommit::check_not_over() const {
  if (over_) fail(kInvalidArgument, "the transaction on {} is over", name_.to_string());
}

void PendingCommit::check_open() const {
  check_not_over();
  check_current();
}

void PendingCommit::check_current() const {
  if (!has_put_off_) return;
  fail_conflict(
      "the snapshot on which the transaction builds has expired, so only its commit can follow the "
      "append");
}

void PendingCommit::add(Updates updates, std::optional<FileChange> change, IfExpired if_expired) {
  Step step{.requirements = requirements_for(*current_, updates),
            .fast_forwards = fast_forwards(*current_, updates)};
  step.updates = std::move(updates);
  if (change) {
    // A retry renumbers our own snapshots, so the files take the number that theirs lands with.
    if (change->data_sequence_number > base().last_sequence_number)
      change->data_sequence_number.reset();
    step.copies_new_row_ids = copies_new_row_ids(*change, base());
    step.summarize = summarize_;
    step.staged = std::make_unique<StagedChange>(context_, std::move(*change));
  }
  try {
    check_open();
    steps_.reserve(steps_.size() + 1);
    if (if_expired == IfExpired::kPutOff && step.is_blind()) {
      run_or_put_off(step);
    } else {
      run(step);
    }
  } catch (...) {
    if (step.staged) step.staged->abandon();
    throw;
  }
  if (step.staged) own_snapshots_.insert(step.staged->snapshot_id());
  steps_.push_back(std::move(step));
}

void PendingCommit::add_guard(FileChange empty_change) {
  check_open();
  steps_.push_back({.empty_change = std::move(empty_change)});
}

void PendingCommit::add_guard_in_front(FileChange empty_change) {
  Step step{.empty_change = std::move(empty_change)};
  try {
    check_or_resolve(step, base_.metadata);
  } catch (const Error& error) {
    turn_->was_overtaken = error.code() == kConflict;
    throw;
  }
  steps_.insert(steps_.begin(), std::move(step));
}

void PendingCommit::return_to(const Savepoint& savepoint) {
  for (; steps_.size() > savepoint.steps; steps_.pop_back()) {
    const auto& staged = steps_.back().staged;
    if (!staged) continue;
    own_snapshots_.erase(staged->snapshot_id());
    staged->abandon();
  }
  while (updates_.size() > savepoint.updates) updates_.pop_back();
  current_ = savepoint.current;
}

void PendingCommit::add_recipe(Recipe recipe) {
  check_open();
  Step step{.requirements = requirements_for(*current_, {}), .recipe = std::move(recipe)};
  run(step);
  steps_.push_back(std::move(step));
}

void PendingCommit::run(Step& step) {
  if (const std::string unmet = unmet_requirement(*current_, step.requirements); !unmet.empty()) {
    fail_conflict(unmet);
  }
  if (step.recipe) step.updates = step.recipe(current_);
  // On a retry our own snapshots have other parents.
  if (!std::ranges::includes(fast_forwards(*current_, step.updates), step.fast_forwards)) {
    fail_conflict("a fast-forward would now drop snapshots");
  }
  MetadataPtr state = current_;
  Updates all;
  const auto advance = [&](const Updates& updates) {
    if (updates.empty()) return;
    state = std::make_shared<TableMetadata>(
        apply_updates(*state, "", updates, context_.runtime->now_ms()));
    all.insert(all.end(), updates.begin(), updates.end());
  };
  advance(step.updates);
  if (step.empty_change || step.staged) check_or_resolve(step, state);
  if (step.staged)
    advance(step.staged->stage(*state, step.summarize ? step.summarize(state) : Properties()));
  updates_.insert(updates_.end(), all.begin(), all.end());
  current_ = std::move(state);
}

void PendingCommit::check_or_resolve(Step& step, const MetadataPtr& table) {
  const FileChange& change = step.staged ? step.staged->change() : *step.empty_change;
  Clashes clashes = check_conflicts(context_, change, table, own_snapshots_, &step.cleared);
  const bool relies_on_files = !change.guard.touched.empty() || !change.removed.empty();
  if (std::exchange(step.is_stale, false) && relies_on_files) {
    if (clashes.first.empty()) clashes.first = "another commit deleted rows of the same files";
    if (!change.resolver) fail_conflict(clashes.first);
    clashes.are_over_files = true;
  }
  if (clashes.first.empty()) return;
  std::optional<FileChange> resolved;
  try {
    resolved = change.resolver->resolve(change, table, clashes, own_snapshots_);
  } catch (const Error& error) {
    // Expiry has taken a file that the change had read.
    if (error.code() != kNotFound) throw;
  }
  if (!resolved) fail_conflict(clashes.first);
  step.cleared.clear();
  if (!step.staged) {
    step.empty_change = std::move(resolved);
    return;
  }
  step.staged->replace(std::move(*resolved));
  bool is_later = false;
  for (Step& other : steps_) {
    other.is_stale |= is_later && clashes.are_over_files;
    is_later |= &other == &step;
  }
}

bool PendingCommit::Step::is_blind() const {
  if (empty_change) return empty_change->guard.rules.empty();
  return !staged || (!summarize && staged->change().guard.rules.empty() &&
                     !staged->change().adds_each_file_once);
}

// The transaction stays on its version, so that nothing in it reads what it will not check.
void PendingCommit::run_or_put_off(Step& step) {
  try {
    run(step);
  } catch (const Error& error) {
    if (!version_after_expiry(error)) throw;
    has_put_off_ = true;
  }
}

std::optional<TableState> PendingCommit::version_after_expiry(const Error& error) const {
  if (error.code() != kNotFound || base_.location.empty()) return std::nullopt;
  auto newest = catalog_->load(name_, base_);
  const auto has_expired = [&](const auto& snapshot) {
    return newest->metadata->find_snapshot(snapshot->id) == nullptr;
  };
  return newest && std::ranges::any_of(base().snapshots, has_expired) ? newest : std::nullopt;
}

// A catalog that got the commit twice may have refused only the second.
void PendingCommit::fail_if_landed(const std::optional<TableState>& newest) {
  may_have_landed_ = newest && shows_own_snapshot(*newest);
  if (may_have_landed_) {
    fail(kCommitUnknown, "the catalog refused the commit to {}, but has it. Its files were kept",
         name_.to_string());
  }
}

void PendingCommit::catch_up(bool may_take_turn) {
  std::optional newer = turn_->await(base_, may_take_turn);
  if (newer->location == base_.location && !has_put_off_) return;
  fail_if_landed(newer);
  while (true) {
    try {
      return rebase(std::move(*newer));
    } catch (const Error& error) {
      turn_->was_overtaken = error.code() == kConflict;
      newer = version_after_expiry(error);
      if (!newer) throw;
    }
  }
}

void PendingCommit::rebase(TableState newer) {
  if (std::ranges::any_of(steps_, &Step::copies_new_row_ids)) {
    fail_conflict(
        "the transaction rewrote rows that it had just given ids, and those ids may now be taken");
  }
  base_ = std::move(newer);
  current_ = base_.metadata;
  updates_.clear();
  for (Step& step : steps_) {
    try {
      run(step);
    } catch (const Error& error) {
      // The step was sound on the table that it was made for. Mere updates read no file, so
      // what they miss is a snapshot or a layout that has expired.
      const bool reads_files = step.staged || step.empty_change || step.recipe;
      if (error.code() != kInvalidArgument && (error.code() != kNotFound || reads_files)) throw;
      fail_conflict(error.what());
    }
  }
  has_put_off_ = false;
}

std::vector<TableState> PendingCommit::commit_together(const std::vector<PendingCommit*>& all,
                                                       const NameChanges& names) {
  std::vector<PendingCommit*> changed;
  for (PendingCommit* one : all) {
    one->check_not_over();
    one->over_ = true;
    one->landed_ = one->base_;
    if (!one->is_empty()) changed.push_back(one);
  }
  try {
    if (!changed.empty()) commit_with_retries(changed, names);
  } catch (...) {
    const bool is_in_doubt = std::ranges::any_of(changed, &PendingCommit::may_have_landed_);
    for (PendingCommit* one : changed) {
      one->may_have_landed_ = is_in_doubt;
      for (const Step& step : std::exchange(one->steps_, {})) {
        if (step.staged && !is_in_doubt) step.staged->abandon();
      }
    }
    throw;
  }
  std::vector<TableState> states;
  for (const PendingCommit* one : all) {
    for (const Step& step : one->steps_) {
      if (step.staged) step.staged->finish();
    }
    states.push_back(one->landed_);
  }
  return states;
}

TableCommit PendingCommit::prepare(bool may_take_turn) {
  if (!base_.location.empty()) catch_up(may_take_turn);
  // A step that found nothing to do counts too: the others may rely on what it read.
  const bool is_guarded = !std::ranges::all_of(steps_, &Step::is_blind);
  Updates updates = is_guarded ? refusing_rebase(updates_) : updates_;
  std::ranges::move(turn_->release(*current_), std::back_inserter(updates));
  return {name_, base_, {requirements_for(base(), updates_), std::move(updates)}};
}

void PendingCommit::commit_with_retries(const std::vector<PendingCommit*>& all,
                                        const NameChanges& names) {
  const PendingCommit& first = *all[0];
  const auto check_refusal = [&] {
    for (PendingCommit* one : all) one->fail_if_landed(one->catalog_->load(one->name_, one->base_));
  };
  std::string cause;
  const auto attempt = [&] {
    const int64_t started_ms = first.context_.runtime->now_ms();
    const bool queues = all.size() == 1 && !first.base_.location.empty();
    const auto lock = queues ? first.turn_->queue(first.base()) : nullptr;
    std::vector<TableCommit> commits;
    for (PendingCommit* one : all) {
      if (one->catalog_ != first.catalog_) {
        fail(kUnsupported, "one commit cannot change tables of two catalogs");
      }
      // Two writers that each held a turn on one table would wait for the other's.
      commits.push_back(one->prepare(all.size() == 1));
    }
    for (const PendingCommit* one : all)
      check_invariant(!one->may_have_landed_,
                      "a commit is sent again only after a definite refusal", one->name_.name);
    const std::vector<CommitResult> results =
        names.is_empty() ? first.catalog_->commit_all(commits)
                         : NameCommitter::of(*first.catalog_)->commit_with_names(commits, names);
    if (results[0].outcome != Outcome::kStale) {
      for (PendingCommit* one : all) one->may_have_landed_ = true;
      for (size_t i = 0; i < all.size(); ++i) {
        const bool is_done = results[i].outcome == Outcome::kDone;
        all[i]->landed_ = is_done ? results[i].state : all[i]->settle(results[i]);
        all[i]->turn_->note_landing();
      }
      return true;
    }
    for (const PendingCommit* one : all) {
      if (!one->base_.location.empty()) continue;
      TableName view = one->name_;
      view.is_view = true;
      NameStore& store = one->catalog_->names();
      if ((all.size() == 1 && names.is_empty()) || store.has_table(one->name_) ||
          store.has_table(view)) {
        check_refusal();
        fail(kAlreadyExists, "the table {} already exists", one->name_.to_string());
      }
    }
    first.turn_->note_loss(first.context_.runtime->now_ms() - started_ms);
    cause = results[0].cause;
    return false;
  };
  if (retry_commit(*first.context_.runtime, CommitRetries::of(first.current_->properties), attempt))
    return;
  check_refusal();
  fail(kConflict, "gave up on {} after losing every race that commit.retry.* allows: {}",
       first.name_.to_string(), cause);
}

// Finding the commit proves success. Not finding it proves nothing: it may still be on its way.
TableState PendingCommit::settle(const CommitResult& result) {
  if (result.is_final)
    fail(kCommitUnknown, "{}. Its files were kept. Look at the table before trying again",
         result.cause);
  for (const int64_t pause_ms : {0, 50, 200, 800}) {
    try {
      context_.runtime->sleep_ms(pause_ms);
      const auto state = catalog_->load(name_, result.state);
      if (state && has_landed(*state, result.state.location)) return *state;
    } catch (const std::exception&) {
      continue;
    }
  }
  fail(
      kCommitUnknown,
      "it is unknown whether the commit to {} landed: {}. Its files were kept. Look at the table's "
      "history{} before trying again",
      name_.to_string(), result.cause,
      own_snapshots_.empty() ? "" : str(" for snapshot {}", *own_snapshots_.begin()));
}

bool PendingCommit::has_landed(const TableState& state, const std::string& location) const {
  const TableMetadata& table = *state.metadata;
  return state.location == location ||
         std::ranges::count(table.metadata_log, location, &MetadataLogEntry::file) > 0 ||
         shows_own_snapshot(state);
}

bool PendingCommit::shows_own_snapshot(const TableState& state) const {
  const TableMetadata& table = *state.metadata;
  if (std::ranges::any_of(own_snapshots_, [&](int64_t id) { return table.find_snapshot(id); }))
    return true;
  if (own_snapshots_.empty() || state.location == base_.location || !table.metadata_log.empty())
    return false;
  // Where a catalog keeps no history, the manifests of the last snapshot still name their makers.
  std::vector<ManifestFile> manifests;
  tolerating({kNotFound}, [&] { manifests = read_manifest_list(context_, table, table.head()); });
  return std::ranges::any_of(manifests, [&](const ManifestFile& manifest) {
    return own_snapshots_.contains(manifest.added_snapshot_id);
  });
}

}  // namespace nunatak
