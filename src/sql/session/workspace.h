// The tables that one statement, or one transaction, has touched. Each stays at the version that
// was first seen, with its own changes on top, until all of them commit as one. So do a
// transaction's views and renames.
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

  std::optional<ViewState> find_view(const FullName& name) const;
  // Of a table or a view, without reading its metadata.
  bool has(const FullName& name) const;
  std::vector<std::string> names_in(const Catalog& catalog, const Namespace& space,
                                    bool views) const;
  // Gives the columns as of now for what is here, and else as of the call. Any thread may call it.
  std::function<Fields()> columns_later(const FullName& name) const;

  // Both throw kUnsupported unless the catalog can make that part of a commit.
  void put_view(const FullName& name, ViewState view);
  void rename(const FullName& from, const FullName& to);

  // Where queries record what they read of a table that has been found. If the table is also
  // changed, the commit checks that.
  std::shared_ptr<ReadSet> reads_of(const FullName& name);

  bool is_unchanged() const;
  // Whatever the outcome, one of the next two must follow.
  void commit();
  void clear();
  void forget_changed_tables();

  Redo* redo = nullptr;  // While a statement runs outside a transaction.
  // Its tables commit after any other catalog's, since nothing can conflict with them.
  const CatalogBackend* temporary = nullptr;

 private:
  using Key = std::pair<const CatalogBackend*, TableName>;
  struct Entry {
    std::optional<Table> first_seen;
    std::optional<Transaction> changes;
    std::shared_ptr<ReadSet> reads;
  };

  // What the catalog still calls it. Unset if the renames have left nothing under the name.
  std::optional<TableName> first_name(const FullName& name) const;
  Key key_of(const FullName& name) const { return {&name.backend(), first_name(name).value()}; }
  void check_one_catalog(const FullName& name) const;
  void check_unrenamed(const FullName& name) const;
  void begin_naming(const FullName& name, std::string_view what);
  void commit_tables(bool temporary_ones);

  std::map<Key, Entry> entries_;  // By first name.
  NameChanges names_;
  std::optional<FullName> named_;  // One that `names_` changes.
  // What the last commit wrote, so that the next statement need not parse it.
  std::map<Key, TableState> committed_;
};

}  // namespace nunatak::sql
