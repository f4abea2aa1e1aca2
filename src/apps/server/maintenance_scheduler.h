// Maintains tables in the background. A lease keeps each to one replica at a time.
#pragma once

#include <atomic>
#include <map>
#include <mutex>
#include <optional>

#include "apps/server/confinement/placement.h"
#include "apps/server/tables.h"
#include "apps/server/telemetry.h"
#include "nunatak/maintenance.h"

namespace nunatak::server {

void write_steps(JsonWriter& out, const std::vector<MaintenanceStep>& steps);

class MaintenanceScheduler {
 public:
  MaintenanceScheduler(const Catalog& catalog, const ServerOptions& options, State& state,
                       Tables& tables, const Placement& placement, Metrics& metrics);

  bool looks_after(const TableMetadata& table) const;
  // Visits every table that it looks after, and that no replica has visited lately.
  void make_round();
  // Gives the report as JSON; or nothing, if another has the lease.
  std::optional<std::string> maintain_now(const TableName& name, const std::string& principal);
  void renew_leases();
  // Work in progress is cancelled.
  void stop() { is_stopping_ = true; }

 private:
  class Lease;
  using Deadline = std::shared_ptr<std::atomic<int64_t>>;

  std::optional<std::string> visit(const TableName& name, const std::string& principal,
                                   int64_t rested_ms, std::shared_ptr<CatalogBackend> backend);
  Runtime& runtime() const;

  Catalog catalog_;
  const ServerOptions& options_;
  State& state_;
  Tables& tables_;
  const Placement& placement_;
  Metrics& metrics_;
  std::atomic<bool> is_stopping_ = false;

  std::mutex mutex_;
  std::map<std::string, Deadline> held_;  // By holder.
};

}  // namespace nunatak::server
