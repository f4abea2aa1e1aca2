#pragma once

#include "kernel/commit/pending_commit.h"
#include "rows/table/impl.h"

namespace nunatak {

class Transaction::Impl {
 public:
  explicit Impl(Table::Impl start)
      : table(std::move(start)), pending(table.context, table.backend, table.name, table.state) {}

  const TableMetadata& current() const { return *pending.current(); }

  // Makes the commit conflict if the branch's rows under the filter differ from those of `read`, a
  // version from before the changes. Under snapshot isolation it does nothing.
  void guard_reads(const MetadataPtr& read, const std::string& branch, Predicate filter);

  const Table::Impl table;  // As it was when the transaction began.
  PendingCommit pending;
  std::optional<bool> is_serializable;  // Whether any change was; unset while all are appends.
  // While set, a change that deletes rows puts its new ones into a second snapshot, an append, as
  // PyIceberg does. Readers of appends then see them.
  bool appends_apart = false;
};

}  // namespace nunatak
