#pragma once

#include "kernel/commit/pending_commit.h"
#include "rows/table/impl.h"

namespace nunatak {

class Transaction::Impl {
 public:
  explicit Impl(Table::Impl start)
      : table(std::move(start)), pending(table.context, table.backend, table.name, table.state) {}

  const TableMetadata& current() const { return *pending.current(); }

  const Table::Impl table;  // As it was when the transaction began.
  PendingCommit pending;
};

}  // namespace nunatak
