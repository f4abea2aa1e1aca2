#include "apps/server/audit.h"

#include "apps/server/telemetry.h"
#include "kernel/base/text.h"

namespace nunatak::server {
namespace {

std::vector<AuditEntry> select(State& state, const std::string& condition,
                               State::Parameters parameters) {
  state.flush();
  std::vector<AuditEntry> entries;
  for (const State::Row& row :
       state.query("SELECT time_ms, principal, address, action, target, status, detail "
                   "FROM nunatak_audit WHERE catalog_name = $1 " +
                       condition + " ORDER BY time_ms DESC LIMIT $2",
                   std::move(parameters))) {
    entries.push_back(
        {std::stoll(row[0]), row[1], row[2], row[3], row[4], std::stoi(row[5]), row[6]});
  }
  return entries;
}

}  // namespace

void AuditEntry::write(JsonWriter& out) const {
  out.begin_object().member("time-ms", time_ms).member("principal", principal);
  out.member("action", action).member("target", target).member("status", status);
  out.key("detail").raw(detail).end_object();
}

void store(State& state, const AuditEntry& entry) {
  state.defer("INSERT INTO nunatak_audit VALUES ($1, $2, $3, $4, $5, $6, $7, $8)",
              {std::to_string(entry.time_ms), printable(entry.principal), entry.address,
               entry.action, printable(entry.target), std::to_string(entry.status), entry.detail});
}

void record(State& state, const AuditEntry& entry) {
  LogLine("info", "audit")
      .with("principal", entry.principal)
      .with("address", entry.address)
      .with("action", entry.action)
      .with("target", entry.target)
      .with("status", entry.status)
      .with_json("detail", entry.detail);
  store(state, entry);
}

std::vector<AuditEntry> newest_entries(State& state, int64_t limit) {
  return select(state, "", {std::to_string(limit)});
}

std::vector<AuditEntry> maintenance_runs(State& state, const std::string& table, int64_t limit) {
  return select(state, "AND action = 'maintain' AND target = $3", {std::to_string(limit), table});
}

}  // namespace nunatak::server
