// The rows of one table that queries have read, as filters.
#pragma once

#include <map>
#include <mutex>

#include "rows/table/transaction_impl.h"

namespace nunatak::sql {

class ReadSet {
 public:
  explicit ReadSet(MetadataPtr first_seen) : first_seen_(std::move(first_seen)) {}

  // `table` is that version, or a later one of the same transaction. Any thread may call it.
  void add(const TableMetadata& table, const std::string& ref, const Expression& filter);
  // Makes the commit conflict if another has changed those rows.
  void guard(Transaction::Impl& transaction);

 private:
  MetadataPtr first_seen_;
  std::mutex mutex_;
  std::map<std::string, std::vector<Predicate>> filters_;  // By branch.
};

}  // namespace nunatak::sql
