#pragma once

#include "nunatak/transaction.h"

namespace nunatak {

struct UpsertRules {
  bool updates = true;
  bool inserts = true;
  bool partial = false;
  bool skips_unchanged = false;  // Then such a row is neither written nor counted.
};

// Of the incoming rows.
struct UpsertCounts {
  int64_t updated = 0;
  int64_t inserted = 0;
};

// Transaction::upsert, or one half of it. Telling its rows apart costs a lookup for each.
UpsertCounts upsert_by_rules(Transaction& transaction, ArrowStream rows,
                             const std::vector<std::string>& key, UpsertRules rules,
                             const WriteOptions& options);

}  // namespace nunatak
