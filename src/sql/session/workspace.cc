#include "sql/session/workspace.h"

#include "kernel/base/error.h"
#include "rows/table/transaction_impl.h"

namespace nunatak::sql {
namespace {

bool has_changes(const std::optional<Transaction>& transaction) {
  return transaction && !transaction->impl().pending.is_empty();
}

}  // namespace

std::optional<Table> Workspace::find(const FullName& name) {
  const Key key{&name.backend(), name.name};
  if (const auto found = entries_.find(key); found != entries_.end()) {
    const Entry& entry = found->second;
    return entry.changes ? entry.changes->table() : entry.first_seen;
  }
  const auto known = committed_.find(key);
  const auto state =
      name.backend().load(name.name, known != committed_.end() ? known->second : TableState());
  if (!state) return std::nullopt;
  const Catalog::Impl& catalog = name.catalog.impl();
  return entries_[key].first_seen = Table(
             std::make_shared<Table::Impl>(catalog.context, catalog.backend, name.name, *state));
}

void Workspace::check_one_catalog(const FullName& name) const {
  for (const auto& [key, entry] : entries_) {
    if (key.first == &name.backend() || !has_changes(entry.changes)) continue;
    fail(kUnsupported,
         "{} is in one catalog and {} in another, so one transaction cannot change both",
         key.second.to_string(), name.to_string());
  }
}

Transaction& Workspace::change(const FullName& name) {
  check_one_catalog(name);
  Entry& entry = entries_.at({&name.backend(), name.name});
  if (entry.changes) return *entry.changes;
  Transaction& transaction = entry.changes.emplace(entry.first_seen.value().begin());
  if (redo != nullptr) redo->enlist(transaction.impl().pending);
  return transaction;
}

std::shared_ptr<ReadSet> Workspace::reads_of(const FullName& name) {
  Entry& entry = entries_.at({&name.backend(), name.name});
  if (entry.first_seen && !entry.reads)
    entry.reads = std::make_shared<ReadSet>(entry.first_seen->impl().state.metadata);
  return entry.reads;
}

void Workspace::forget_changed_tables() {
  std::erase_if(entries_, [](const auto& one) { return one.second.changes.has_value(); });
}

void Workspace::check_definable(const FullName& name) const {
  check_one_catalog(name);
  const auto found = entries_.find({&name.backend(), name.name});
  if (found != entries_.end() && has_changes(found->second.changes)) {
    fail(kUnsupported, "{} cannot be replaced in the transaction that has changed it",
         name.to_string());
  }
}

void Workspace::define(const FullName& name, Transaction transaction) {
  if (redo != nullptr) redo->enlist(transaction.impl().pending);
  entries_[{&name.backend(), name.name}].changes = std::move(transaction);
}

std::vector<std::string> Workspace::new_tables(const Catalog& catalog,
                                               const Namespace& space) const {
  std::vector<std::string> names;
  for (const auto& [key, entry] : entries_) {
    if (key.first == catalog.impl().backend.get() && key.second.space == space &&
        !entry.first_seen) {
      names.push_back(key.second.name);
    }
  }
  return names;
}

void Workspace::commit() {
  std::vector<Key> keys;
  std::vector<PendingCommit*> all;
  for (const auto& [key, entry] : entries_) {
    if (!has_changes(entry.changes)) continue;
    if (entry.reads) entry.reads->guard(entry.changes->impl());
    keys.push_back(key);
    all.push_back(&entry.changes->impl().pending);
  }
  if (all.empty()) return;
  committed_.clear();
  const std::vector<TableState> states = PendingCommit::commit_together(all);
  for (size_t i = 0; i < keys.size(); ++i) committed_[keys[i]] = states[i];
}

}  // namespace nunatak::sql
