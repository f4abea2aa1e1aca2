// The changes that move no rows.

#include "kernel/base/error.h"
#include "kernel/base/overloaded.h"
#include "kernel/base/text.h"
#include "kernel/catalog/home.h"
#include "kernel/catalog/table_folders.h"
#include "kernel/commit/redo.h"
#include "kernel/commit/refs.h"
#include "kernel/commit/restore.h"
#include "kernel/metadata/evolution.h"
#include "kernel/metadata/properties.h"
#include "rows/table/edits/replay.h"
#include "rows/table/edits/stored_rows.h"
#include "rows/table/transaction_impl.h"

namespace nunatak {

Transaction Table::begin() const {
  impl_->require_writable();
  return Transaction(std::make_unique<Transaction::Impl>(*impl_));
}

Table Table::run_transaction(const std::function<void(Transaction&)>& changes) const {
  Redo redo;
  std::optional<Table> committed;
  // False if it found nothing to change.
  const auto run_on = [&](const TableState& state) {
    auto start = std::make_shared<Impl>(*impl_);
    start->state = state;
    Transaction transaction = Table(std::move(start)).begin();
    redo.enlist(transaction.impl().pending);
    changes(transaction);
    const bool is_empty = transaction.impl().pending.is_empty();
    committed = transaction.commit();
    return !is_empty;
  };
  redo.run([&] {
    if (run_on(redo.newest().value_or(impl_->state)) || redo.newest()) return;
    // Nothing was committed, so nothing has noticed if this version is stale.
    if (const TableState now = impl_->newest().state; now.location != impl_->state.location)
      run_on(now);
  });
  return committed.value();
}

void Transaction::Impl::guard_reads(const MetadataPtr& read, const std::string& branch,
                                    Predicate filter) {
  const std::string level = text_property(current().properties, "write.merge.isolation-level");
  if (!is_serializable.value_or(!equals_ignoring_case(level, "snapshot"))) return;
  pending.add_guard_in_front(
      {.read = read,
       .branch = branch,
       .guard = {{ConflictRule::kNewRows, ConflictRule::kReadRowsGone}, std::move(filter)},
       .resolver = make_resolver(table.context)});
}

Transaction::Transaction(std::unique_ptr<Impl> impl) : impl_(std::move(impl)) {}
Transaction::Transaction(Transaction&&) noexcept = default;
Transaction& Transaction::operator=(Transaction&&) noexcept = default;
Transaction::~Transaction() = default;

void Transaction::update_schema(const std::vector<SchemaChange>& changes, bool allow_incompatible) {
  impl_->pending.add(evolve_schema(impl_->current(), changes, allow_incompatible));
}

void Transaction::set_partitioning(std::string_view terms) {
  const TableMetadata& table = impl_->current();
  impl_->pending.add(
      {update::AddSpec{parse_spec(table, table.schema(), terms)}, update::SetDefaultSpec{}});
}

void Transaction::set_sort_order(std::string_view terms) {
  impl_->pending.add({update::AddSortOrder{parse_sort_order(impl_->current().schema(), terms)},
                      update::SetDefaultSortOrder{}});
}

void Transaction::set_properties(const Properties& properties) {
  impl_->pending.add(
      with_folders_checked(impl_->table, impl_->current(), change_properties(properties)));
}

void Transaction::remove_properties(const std::vector<std::string>& keys) {
  impl_->pending.add(
      with_folders_checked(impl_->table, impl_->current(), {update::RemoveProperties{keys}}));
}

void Transaction::create_branch(const std::string& name, const RefOptions& options) {
  impl_->pending.add(create_ref(impl_->current(), name, false, options));
}

void Transaction::create_tag(const std::string& name, const RefOptions& options) {
  impl_->pending.add(create_ref(impl_->current(), name, true, options));
}

void Transaction::drop_branch(const std::string& name) {
  impl_->pending.add(drop_ref(impl_->current(), name, false));
}

void Transaction::drop_tag(const std::string& name) {
  impl_->pending.add(drop_ref(impl_->current(), name, true));
}

void Transaction::rollback_to_snapshot(int64_t snapshot_id) {
  impl_->pending.add(roll_back(impl_->current(), snapshot_id));
}

void Transaction::rollback_to_time(int64_t timestamp_ms) {
  rollback_to_snapshot(ancestor_at(impl_->current(), timestamp_ms).id);
}

void Transaction::restore(const RestoreOptions& version) {
  impl_->pending.add(restore_version(impl_->table.context, impl_->current(), version));
}

void Transaction::fast_forward(const std::string& branch, const std::string& to) {
  impl_->pending.add(nunatak::fast_forward(impl_->current(), branch, to));
}

void Transaction::cherry_pick(int64_t snapshot_id) {
  PendingCommit& pending = impl_->pending;
  std::visit(Overloaded{[&](Updates updates) { pending.add(std::move(updates)); },
                        [&](FileChange change) { pending.add({}, std::move(change)); },
                        [&](const RowReplay& rows) { replay_rows(*impl_, rows); }},
             nunatak::cherry_pick(impl_->table.context, pending.current(),
                                  impl_->current().snapshot(snapshot_id)));
}

void Transaction::publish_branch(const std::string& branch) {
  const MetadataPtr table = impl_->pending.current();
  const RowReplay part = unpublished_part(*table, branch);
  if (part.from == table->head()) return fast_forward(kMainBranch, branch);
  if (part.from != part.to) replay_rows(*impl_, part);
  impl_->pending.add_recipe([branch, published = part.to->id](const MetadataPtr& now) {
    if (now->head(branch) == nullptr || now->head(branch)->id != published)
      fail_conflict(str("the branch {} has moved", excerpt(branch)));
    return create_ref(*now, branch, false, {.replace = true});
  });
}

void Transaction::publish(const std::string& wap_id) {
  cherry_pick(staged_snapshot(impl_->current(), wap_id).id);
}

Table Transaction::table() const {
  impl_->pending.check_current();
  // Without its catalog, so that no other transaction can build on what may never be committed.
  const Table::Impl& start = impl_->table;
  return Table(std::make_shared<Table::Impl>(Table::Impl{
      start.context, nullptr, start.name, {impl_->pending.current(), start.state.location}}));
}

Table Transaction::commit() {
  auto committed = std::make_shared<Table::Impl>(impl_->table);
  committed->state = impl_->pending.commit();
  return Table(std::move(committed));
}

}  // namespace nunatak
