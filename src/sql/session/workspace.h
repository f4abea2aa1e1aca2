// The tables that one statement, or one transaction, has touched. Each stays at the version that
// was first seen, with its own changes on top, until all of them commit as one.
#pragma once

#include <map>

#include "kernel/commit/redo.h"
#include "rows/table/impl.h"
#include "sql/session/read_set.h"

namespace nunatak::sql {

// Of a table or a view.
struct FullName {
  CatalogBackend& backend() const { return *catalog.impl().backend; }
  std::string to_string() const { return name.to_string(); }
  FullName as_view() const { return {catalog, {name.space, name.name, true}}; }

  Catalog catalog;
  TableName name;
};

class Workspace {
 public:
  std::optional<Table> find(const FullName& name);
  // The table must have been found.
  Transaction& change(const FullName& name);
  // Throws unless the table can be created or replaced here.
  void check_definable(const FullName& name) const;
  void define(const FullName& name, Transaction transaction);
  // The tables of a namespace that only this workspace knows of yet.
  std::vector<std::string> new_tables(const Catalog& catalog, const Namespace& space) const;

  // Where queries record what they read of a table that has been found. If the table is also
  // changed, the commit checks that.
  std::shared_ptr<ReadSet> reads_of(const FullName& name);

  // Whatever the outcome, one of the next two must follow.
  void commit();
  void clear() { entries_.clear(); }
  void forget_changed_tables();

  Redo* redo = nullptr;  // While a statement runs outside a transaction.

 private:
  using Key = std::pair<const CatalogBackend*, TableName>;
  struct Entry {
    std::optional<Table> first_seen;
    std::optional<Transaction> changes;
    std::shared_ptr<ReadSet> reads;
  };

  void check_one_catalog(const FullName& name) const;

  std::map<Key, Entry> entries_;
  // What the last commit wrote, so that the next statement need not parse it.
  std::map<Key, TableState> committed_;
};

}  // namespace nunatak::sql
