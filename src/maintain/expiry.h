// Expiry commits first. Only then does it delete what no remaining snapshot reaches.
#pragma once

#include "catalog/loaded_table.h"
#include "nunatak/maintenance.h"

namespace nunatak {

inline constexpr int64_t kHourMs = 3'600'000;
inline constexpr int64_t kDayMs = 24 * kHourMs;

struct ExpiryPolicy : ExpireOptions {
  int64_t default_age_ms = 5 * kDayMs;
  // However old, a snapshot stays until its branch has left it for this long, or for its retention
  // if that is shorter: a reader may have begun with it.
  int64_t grace_ms = 0;
};

struct Expired {
  bool is_empty() const { return refs.empty() && snapshots.empty(); }

  std::vector<std::string> refs;
  std::set<int64_t> snapshots;
};

Expired plan_expiry(const TableMetadata& table, const ExpiryPolicy& policy, int64_t now_ms);
ExpireResult expire(const LoadedTable& table, const ExpiryPolicy& policy);

// Drops the table from its catalog, and then deletes its files.
void purge(const LoadedTable& table);

}  // namespace nunatak
