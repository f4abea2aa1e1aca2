// Who changed what, and who was refused.
#pragma once

#include <string>
#include <vector>

#include "apps/server/state.h"
#include "kernel/base/json.h"

namespace nunatak::server {

struct AuditEntry {
  void write(JsonWriter& out) const;

  int64_t time_ms = 0;
  std::string principal;
  std::string address;
  std::string action;
  std::string target;
  int status = 200;
  std::string detail = "{}";  // JSON. It holds no property's value, since that may be a secret.
};

// Stored with the state's next write.
void store(State& state, const AuditEntry& entry);
// Also logs it at once, so that it is on record before the client has its answer.
void record(State& state, const AuditEntry& entry);

// Both give the newest first.
std::vector<AuditEntry> newest_entries(State& state, int64_t limit);
std::vector<AuditEntry> maintenance_runs(State& state, const std::string& table, int64_t limit);

}  // namespace nunatak::server
