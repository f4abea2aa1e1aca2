#include "sql/session/workspace.h"

#include <ranges>

#include "kernel/base/error.h"
#include "kernel/base/text.h"
#include "rows/table/transaction_impl.h"

namespace nunatak::sql {
namespace {

bool has_changes(const std::optional<Transaction>& transaction) {
  return transaction && !transaction->impl().pending.is_empty();
}

}  // namespace

std::optional<TableName> Workspace::first_name(const FullName& name) const {
  TableName first = name.name;
  if (!named_ || &named_->backend() != &name.backend()) return first;
  const auto is_named = [&](const TableName& other) {
    return other.space == first.space && other.name == first.name;
  };
  for (const auto& [from, to, expected] : names_.renames | std::views::reverse) {
    if (to != first && (is_named(from) || is_named(to))) return std::nullopt;
    if (to == first) first = from;
  }
  return first;
}

std::optional<Table> Workspace::find(const FullName& name) {
  if (!first_name(name)) return std::nullopt;
  const Key key = key_of(name);
  if (const auto found = entries_.find(key); found != entries_.end()) {
    const Entry& entry = found->second;
    return entry.changes ? entry.changes->table() : entry.first_seen;
  }
  const auto known = committed_.find(key);
  const auto state =
      name.backend().load(key.second, known != committed_.end() ? known->second : TableState());
  if (!state) return std::nullopt;
  const Catalog::Impl& catalog = name.catalog.impl();
  return entries_[key].first_seen = Table(
             std::make_shared<Table::Impl>(catalog.context, catalog.backend, key.second, *state));
}

void Workspace::check_one_catalog(const FullName& name) const {
  const auto check = [&](const CatalogBackend* catalog, const TableName& other) {
    if (catalog == &name.backend() || catalog == temporary || &name.backend() == temporary) return;
    fail(kUnsupported,
         "{} is in one catalog and {} in another, so one transaction cannot change both",
         other.to_string(), name.to_string());
  };
  for (const auto& [key, entry] : entries_) {
    if (has_changes(entry.changes)) check(key.first, key.second);
  }
  if (named_) check(&named_->backend(), named_->name);
}

void Workspace::check_unrenamed(const FullName& name) const {
  if (first_name(name) == name.name) return;
  fail(kUnsupported,
       "{} cannot be created in the transaction that has renamed something to or from it. Create "
       "it under another name, and rename that",
       name.to_string());
}

Transaction& Workspace::change(const FullName& name) {
  check_one_catalog(name);
  Entry& entry = entries_.at(key_of(name));
  if (entry.changes) return *entry.changes;
  Transaction& transaction = entry.changes.emplace(entry.first_seen.value().begin());
  if (redo != nullptr) redo->enlist(transaction.impl().pending);
  return transaction;
}

std::shared_ptr<ReadSet> Workspace::reads_of(const FullName& name) {
  Entry& entry = entries_.at(key_of(name));
  if (entry.first_seen && !entry.reads)
    entry.reads = std::make_shared<ReadSet>(entry.first_seen->impl().state.metadata);
  return entry.reads;
}

void Workspace::forget_changed_tables() {
  std::erase_if(entries_, [](const auto& one) { return one.second.changes.has_value(); });
}

void Workspace::check_definable(const FullName& name) const {
  check_one_catalog(name);
  check_unrenamed(name);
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

std::optional<ViewState> Workspace::find_view(const FullName& name) const {
  const auto first = first_name(name);
  if (!first) return std::nullopt;
  const bool is_here =
      named_ && &named_->backend() == &name.backend() && names_.views.contains(*first);
  return is_here ? names_.views.at(*first) : name.backend().load_view(*first);
}

bool Workspace::has(const FullName& name) const {
  const auto first = first_name(name);
  if (!first) return false;
  const auto entry = entries_.find({&name.backend(), *first});
  return (entry != entries_.end() && entry->second.changes) ||
         (named_ && &named_->backend() == &name.backend() && names_.views.contains(*first)) ||
         name.backend().names().has_table(*first);
}

std::vector<std::string> Workspace::names_in(const Catalog& catalog, const Namespace& space,
                                             bool views) const {
  CatalogBackend& backend = *catalog.impl().backend;
  std::set<TableName> all;
  for (const std::string& name :
       views ? backend.names().views(space) : backend.names().tables(space))
    all.insert({space, name, views});
  for (const auto& [key, entry] : entries_) {
    if (key.first == &backend && !entry.first_seen) all.insert(key.second);
  }
  if (named_ && &named_->backend() == &backend) {
    for (const auto& [name, view] : names_.views) all.insert(name);
    for (const auto& [from, to, expected] : names_.renames) {
      all.erase(from);
      all.insert(to);
    }
  }
  std::vector<std::string> names;
  for (const TableName& name : all) {
    if (name.space == space && name.is_view == views) names.push_back(name.name);
  }
  return names;
}

std::function<Fields()> Workspace::columns_later(const FullName& name) const {
  const Key key = key_of(name);
  std::optional<Fields> known;
  if (const auto found = entries_.find(key); found != entries_.end()) {
    const Entry& entry = found->second;
    known = (entry.changes ? entry.changes->table() : entry.first_seen.value()).schema().fields;
  } else if (named_ && &named_->backend() == key.first && names_.views.contains(key.second)) {
    known = names_.views.at(key.second).metadata.schema().fields;
  }
  return [known, backend = name.catalog.impl().backend, first = key.second] {
    if (known) return *known;
    if (first.is_view) {
      const auto view = backend->load_view(first);
      return view ? view->metadata.schema().fields : Fields();
    }
    const auto table = backend->load(first);
    return table ? table->metadata->schema().fields : Fields();
  };
}

void Workspace::begin_naming(const FullName& name, std::string_view what) {
  if (NameCommitter::of(name.backend()) == nullptr)
    fail(kUnsupported, "{} can be part of a transaction only in a SQL catalog, which {} is not",
         what, excerpt(name.catalog.name()));
  check_one_catalog(name);
}

void Workspace::put_view(const FullName& name, ViewState view) {
  begin_naming(name, "a change to a view");
  if (!first_name(name)) check_unrenamed(name);
  names_.views.insert_or_assign(key_of(name).second, std::move(view));
  named_ = name;
}

void Workspace::rename(const FullName& from, const FullName& to) {
  if (&from.backend() == temporary)
    fail(kUnsupported, "a temporary table cannot be renamed in a transaction");
  begin_naming(from, "RENAME");
  if (has(to.as_view()) || has({to.catalog, {to.name.space, to.name.name}}))
    fail(kAlreadyExists, "the name {} is taken", to.to_string());
  std::string seen;
  if (from.name.is_view) {
    seen = find_view(from).value_or(ViewState()).location;
  } else if (find(from)) {
    if (const auto& table = entries_.at(key_of(from)).first_seen)
      seen = table->impl().state.location;
  }
  names_.renames.push_back({from.name, to.name, seen});
  named_ = from;
}

bool Workspace::is_unchanged() const {
  return !named_ && std::ranges::none_of(
                        entries_, [](const auto& one) { return has_changes(one.second.changes); });
}

void Workspace::clear() {
  entries_.clear();
  names_ = {};
  named_.reset();
}

void Workspace::commit_tables(bool temporary_ones) {
  std::vector<Key> keys;
  std::vector<PendingCommit*> all;
  for (const auto& [key, entry] : entries_) {
    if (!has_changes(entry.changes) || (key.first == temporary) != temporary_ones) continue;
    if (entry.reads) entry.reads->guard(entry.changes->impl());
    keys.push_back(key);
    all.push_back(&entry.changes->impl().pending);
  }
  NameChanges names = temporary_ones ? NameChanges() : names_;
  // What this commit changes has checks of its own, and is at a new file when it is renamed.
  std::set<std::string> replaced;
  for (const auto& [name, view] : names.views) replaced.insert(view.location);
  for (const Key& key : keys) {
    if (const auto& table = entries_.at(key).first_seen)
      replaced.insert(table->impl().state.location);
  }
  for (Rename& one : names.renames) {
    if (replaced.contains(one.expected)) one.expected.clear();
  }
  if (all.empty() && !names.is_empty()) {
    const CommitResult result =
        NameCommitter::of(named_.value().backend())->commit_with_names({}, names).at(0);
    if (result.outcome == CommitResult::Outcome::kStale)
      fail(kConflict, "another commit came first. Nothing was committed");
    if (result.outcome == CommitResult::Outcome::kUnknown)
      fail(kCommitUnknown, "it is unknown whether the transaction landed: {}", result.cause);
  }
  if (all.empty()) return;
  committed_.clear();
  const std::vector<TableState> states = PendingCommit::commit_together(all, names);
  for (size_t i = 0; i < keys.size(); ++i) committed_[keys[i]] = states[i];
}

void Workspace::commit() {
  commit_tables(false);
  commit_tables(true);
}

}  // namespace nunatak::sql
