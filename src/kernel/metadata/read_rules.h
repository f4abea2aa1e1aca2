// What a catalog demands of those who read a table. It comes with the table, and is never stored.
#pragma once

#include <functional>
#include <set>

#include "kernel/base/error.h"
#include "kernel/metadata/table_metadata.h"
#include "nunatak/predicate.h"

namespace nunatak {

struct FileTask;

struct ColumnMask {
  enum class Action {
    kAlphanumeric,
    kFixedValue,
    kNull,
    kShowFirstFour,
    kShowLastFour,
    kYear,
    kMonth,
    kHash,
    kSaltedHash,
  };

  int field_id = 0;
  Action action = Action::kNull;
};

struct CatalogPlanRequest {
  int64_t snapshot_id = 0;
  std::optional<int64_t> since_snapshot_id;
  const Schema* schema = nullptr;
  Predicate filter;
};

struct ReadRules {
  bool restricts() const { return !row_filter.is_true() || !masks.empty() || !refusal.empty(); }

  Predicate row_filter;  // On the values as they are stored, and bound to the current schema.
  std::vector<ColumnMask> masks;
  std::string refusal;  // Why the restrictions cannot be applied, if so. Then nothing is read.

  // Set if the catalog must plan the scans of the snapshots that it knows. Its tasks have no
  // sequence numbers and no metrics.
  std::function<std::vector<std::shared_ptr<const FileTask>>(const CatalogPlanRequest&)> plan;
  std::set<int64_t> known_snapshots;
};

inline void require_unrestricted(const TableMetadata& table) {
  if (!table.read_rules || !table.read_rules->restricts()) return;
  fail(kDenied,
       "the catalog restricts what you may read of this table (read-restrictions), so you can only "
       "scan or query its rows");
}

}  // namespace nunatak
