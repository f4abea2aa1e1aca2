#include "apps/server/maintenance_scheduler.h"

#include <algorithm>

#include "apps/server/audit.h"
#include "apps/server/refusal.h"
#include "kernel/base/text.h"
#include "kernel/metadata/properties.h"
#include "kernel/retention/expiry.h"
#include "kernel/retention/neighbours.h"
#include "rows/table/impl.h"

namespace nunatak::server {
namespace {

const std::string kServerItself = "(server)";
constexpr int64_t kLeaseMs = kMinuteMs;
// Work stops this long before the lease ends, since replicas' clocks differ.
constexpr int64_t kMarginMs = 10 * kSecondMs;

}  // namespace

class MaintenanceScheduler::Lease {
 public:
  Lease(MaintenanceScheduler& owner, const TableName& name, int64_t rested_ms)
      : owner_(owner), holder_(owner.runtime().random_uuid()) {
    const int64_t now_ms = owner.runtime().now_ms();
    if (owner.state_.execute(
            "INSERT INTO nunatak_leases VALUES ($1, $2, $3, $4, $5, 0) "
            "ON CONFLICT (catalog_name, name) DO UPDATE SET holder = $3, held_until_ms = $4, "
            "run_ms = $5 WHERE nunatak_leases.held_until_ms < $5 AND nunatak_leases.run_ms <= $6",
            {name.to_string(), holder_, std::to_string(now_ms + kLeaseMs), std::to_string(now_ms),
             std::to_string(now_ms - rested_ms)}) == 0) {
      return;
    }
    deadline_ = std::make_shared<std::atomic<int64_t>>(now_ms + kLeaseMs - kMarginMs);
    const std::lock_guard lock(owner.mutex_);
    owner.held_[holder_] = deadline_;
  }
  Lease(const Lease&) = delete;
  Lease& operator=(const Lease&) = delete;

  ~Lease() {
    if (!deadline_) return;
    const std::lock_guard lock(owner_.mutex_);
    owner_.held_.erase(holder_);
    owner_.state_.defer(
        "UPDATE nunatak_leases SET held_until_ms = 0 WHERE catalog_name = $1 AND holder = $2",
        {holder_});
  }

  bool is_held() const { return deadline_ && *deadline_ > owner_.runtime().now_ms(); }

  // Looking for orphans lists every file, so it is done once a day.
  bool take_daily_turn() const {
    const int64_t now_ms = owner_.runtime().now_ms();
    return owner_.state_.execute(
               "UPDATE nunatak_leases SET orphans_ms = $3 WHERE catalog_name = $1 "
               "AND holder = $2 AND orphans_ms < $4",
               {holder_, std::to_string(now_ms), std::to_string(now_ms - kDayMs)}) == 1;
  }

 private:
  MaintenanceScheduler& owner_;
  std::string holder_;
  Deadline deadline_;
};

void write_steps(JsonWriter& out, const std::vector<MaintenanceStep>& steps) {
  out.begin_array();
  for (const MaintenanceStep& step : steps) {
    out.begin_object().member("action", step.action).member("reason", printable(step.reason));
    out.member("outcome", printable(step.outcome)).member("failed", step.failed);
    out.member("held", step.held).end_object();
  }
  out.end_array();
}

MaintenanceScheduler::MaintenanceScheduler(const Catalog& catalog, const ServerOptions& options,
                                           State& state, Tables& tables, const Placement& placement,
                                           Metrics& metrics)
    : catalog_(catalog),
      options_(options),
      state_(state),
      tables_(tables),
      placement_(placement),
      metrics_(metrics) {}

Runtime& MaintenanceScheduler::runtime() const { return *catalog_.impl().context.runtime; }

bool MaintenanceScheduler::looks_after(const TableMetadata& table) const {
  return flag_property(table.properties, "maintenance.enabled", options_.maintains);
}

void MaintenanceScheduler::make_round() {
  NameStore& names = catalog_.impl().backend->names();
  // Or each visit would read every other table's metadata again.
  const auto backend = remembering_neighbours(placement_.fenced_catalog());
  for (const Namespace& space : names.namespaces()) {
    for (const std::string& each : names.tables(space)) {
      if (is_stopping_) return;
      const TableName name{space, each};
      try {
        const ServedPtr table = tables_.find(name);
        if (table && looks_after(table->metadata())) {
          visit(name, kServerItself, options_.maintain_every_ms * 9 / 10, backend);
        }
      } catch (const std::exception& error) {
        LogLine("error", "maintenance")
            .with("table", name.to_string())
            .with("message", error.what());
      }
    }
  }
  metrics_.count("nunatak_maintenance_rounds_total");
}

std::optional<std::string> MaintenanceScheduler::maintain_now(const TableName& name,
                                                              const std::string& principal) {
  return visit(name, principal, 0, placement_.fenced_catalog());
}

std::optional<std::string> MaintenanceScheduler::visit(const TableName& name,
                                                       const std::string& principal,
                                                       int64_t rested_ms,
                                                       std::shared_ptr<CatalogBackend> backend) {
  const Lease lease(*this, name, rested_ms);
  if (!lease.is_held()) return std::nullopt;
  LoadedTable table = placement_.confined(name, tables_.get(name)->state);
  table.backend = std::move(backend);
  table.context.runtime = std::make_shared<Runtime>(runtime());
  table.context.runtime->interrupted = [&] { return is_stopping_ || !lease.is_held(); };

  JsonWriter out;
  out.begin_object();
  bool has_failed = true;
  bool is_idle = false;
  try {
    // The page does not list orphans among what is due, so to ask for a run is not to ask for that.
    const bool looks_for_orphans = looks_after(table.metadata()) && lease.take_daily_turn();
    const MaintenanceReport report =
        maintain(Table(std::make_shared<LoadedTable>(table)),
                 {.remove_orphans = looks_for_orphans, .is_unasked = principal == kServerItself});
    has_failed = std::ranges::any_of(report.steps, &MaintenanceStep::failed);
    is_idle = std::ranges::all_of(report.steps, &MaintenanceStep::held);
    write_steps(out.key("steps"), report.steps);
  } catch (const Error& error) {
    out.member("error", printable(error.what()));
  }
  std::string report = out.end_object().take();
  metrics_.count(str("nunatak_maintenance_runs_total{{outcome=\"{}\"}}", has_failed ? "failed"
                                                                         : is_idle  ? "idle"
                                                                                    : "done"));
  if (!is_idle) {
    record(state_, {runtime().now_ms(), principal, "", "maintain", name.to_string(),
                    has_failed ? 500 : 200, report});
  }
  return report;
}

void MaintenanceScheduler::renew_leases() {
  std::unique_lock lock(mutex_);
  const auto held = held_;
  lock.unlock();
  for (const auto& [holder, deadline] : held) {
    const int64_t until_ms = runtime().now_ms() + kLeaseMs;
    const int64_t renewed = state_.execute(
        "UPDATE nunatak_leases SET held_until_ms = $3 WHERE catalog_name = $1 AND holder = $2 "
        "AND held_until_ms > 0",
        {holder, std::to_string(until_ms)});
    *deadline = renewed == 1 ? until_ms - kMarginMs : 0;
  }
}

}  // namespace nunatak::server
