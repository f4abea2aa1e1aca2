// Which snapshots and refs are due to expire. Invariants of this folder:
//  - A commit comes first, and only then the deletion of what it freed. Asserted in expiry.cc.
//  - No snapshot that a remaining ref points to expires: apply_updates refuses that.
//  - Every deletion goes through kernel/catalog/deletion_gate.h, which has the rules of ownership.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "kernel/catalog/loaded_table.h"
#include "nunatak/maintenance.h"

namespace nunatak {

inline constexpr int64_t kHourMs = 3'600'000;
inline constexpr int64_t kDayMs = 24 * kHourMs;

struct ExpiryPolicy : ExpireOptions {
  int64_t default_age_ms = 5 * kDayMs;
  // However old, a snapshot stays until its branch has left it for this long: a reader may have
  // begun with it, or a user may want it back. Asking for a shorter retention waives that.
  int64_t grace_ms = kHourMs;
  // With a shorter retention, a snapshot still stays until it has been left for that long.
  bool shortens_grace = false;
  bool is_unasked = false;  // Nobody named the table.
};

// That of `maintain`.
inline ExpiryPolicy maintenance_policy(bool is_unasked) {
  ExpiryPolicy policy{
      .default_age_ms = 30 * kDayMs, .shortens_grace = true, .is_unasked = is_unasked};
  policy.clean_expired_metadata = true;
  return policy;
}

struct Expired {
  bool is_empty() const { return refs.empty() && snapshots.empty(); }

  std::vector<std::string> refs;
  std::set<int64_t> snapshots;
};

Expired plan_expiry(const TableMetadata& table, const ExpiryPolicy& policy, int64_t now_ms);

// The snapshots that are, or may be, ones that main pointed at after that time.
std::set<int64_t> current_since(const TableMetadata& table, int64_t time_ms);

// Also recognizes the tables of the first release, which did not say so.
bool was_created_by_nunatak(const LoadedTable& table);

// Whether its history may expire though nobody named it: it is ours, or says how long it keeps it.
bool expires_unasked(const LoadedTable& table);

}  // namespace nunatak
