#include "simulator/simulation.h"

#include <algorithm>
#include <cstdio>
#include <list>

#include "kernel/base/error.h"
#include "kernel/retention/expiry.h"
#include "kernel/retention/orphans.h"
#include "simulator/writer.h"
#include "support/memory_table.h"

namespace nunatak::test {
namespace {

// A writer or a cleaner, and what has become of it.
struct Process {
  int number = 0;
  int steps_left = 0;
  int64_t started_ms = 0;
  size_t expired_at_start = 0;
  std::shared_ptr<Faults> faults = std::make_shared<Faults>();
  std::unique_ptr<Writer> writer;
  std::vector<Intent> committing;
  std::optional<PointerSwap> late_swap;  // Reported as failed, but still on its way.
  bool running = false;
  bool is_ending = false;
  bool finished = false;
  bool may_land = true;
  bool landed = false;
};

MemoryTable random_table(Dice& dice) {
  Properties properties{{"format-version", dice.pick({"1", "2", "2", "2", "3", "3"})},
                        {"write.manifest.compression-codec", "none"},
                        {"commit.manifest.min-count-to-merge", dice.pick({"2", "4", "100"})}};
  if (dice.one_in(4)) properties["commit.manifest.target-size-bytes"] = "9000";
  return MemoryTable(kSimulatedSchema,
                     random_partitioning(dice, Schema{{{kKeyId, "k"}, {kPartId, "p"}}}), properties,
                     dice.unique());
}

// Writers take turns by phases, and at any call to storage or the catalog another may cut in.
// That one runs on the same stack, so a seed replays exactly.
class Simulation {
 public:
  Simulation(uint64_t seed, const SimulationOptions& options, Tally& tally)
      : options_(options),
        tally_(tally),
        dice_(seed),
        table_(random_table(dice_)),
        model_(contents_, Context(table_.bare_io, table_.runtime)),
        has_faults_(dice_.one_in(2)),
        has_cleaners_(dice_.one_in(2)),
        max_at_once_(2 + dice_.below(2)) {
    table_.runtime->disabled_rule = options.disabled_invariant;
  }

  ~Simulation() {
    stopped_ = true;
    for (Process& process : processes_) process.is_ending = true;
    processes_.clear();
  }

  void run() {
    model_.land(table_.state().location, {});
    while (advance_someone()) {
      if (violation_) std::rethrow_exception(violation_);
    }
    check_files();
    if (model_.expired_count() > 0) model_.check_kept_snapshots();
    for (const std::string& warning : table_.runtime->warnings) {
      if (!may_have_orphans_ || !warning.ends_with("are left behind")) throw Violation(warning);
    }
    tally_["snapshots checked"] += static_cast<int64_t>(model_.snapshot_count());
  }

 private:
  static constexpr size_t kWriters = 14;

  bool advance_someone() {
    std::vector<Process*> ready;
    int active = 0;
    for (Process& process : processes_) {
      active += !process.finished;
      if (!process.running && (!process.finished || process.late_swap)) ready.push_back(&process);
    }
    if (processes_.size() < kWriters && active < (processes_.size() < 2 ? 1 : max_at_once_)) {
      ready.push_back(nullptr);
    }
    if (ready.empty()) return false;
    Process* chosen = ready[dice_.below(ready.size())];
    if (chosen == nullptr) {
      chosen =
          &processes_.emplace_back(static_cast<int>(processes_.size()), dice_.pick({1, 1, 1, 2, 3}),
                                   table_.runtime->now_ms(), model_.expired_count());
    }
    chosen->running = true;
    keeping_violations([&] { advance(*chosen); });
    chosen->running = false;
    return true;
  }

  // The code under test would take an exception at a seam for a fault, and might hide it.
  void keeping_violations(const std::function<void()>& body) {
    try {
      body();
    } catch (const std::exception&) {
      if (!violation_) violation_ = std::current_exception();
      stopped_ = true;
    }
  }

  void advance(Process& process) {
    if (process.finished) {
      swap(process, *std::exchange(process.late_swap, {}));
      return;
    }
    try {
      if (!process.writer) {
        const LoadedTable table = connect(process);
        if (has_cleaners_ && process.number > 2 && dice_.one_in(4)) return clean(process, table);
        process.writer =
            std::make_unique<Writer>(Shared{dice_, contents_, model_, options_.disabled_rule,
                                            has_cleaners_ ? &unpublished_ : nullptr, tally_},
                                     table.context, table.backend, table.name);
      }
      if (process.steps_left-- > 0) return add_step(process);
      process.committing = process.writer->steps();
      process.writer->commit();
      const auto changes_something = [](const Intent& step) {
        return step.kind != Intent::Kind::kNothing;
      };
      if (!process.landed && std::ranges::any_of(process.committing, changes_something)) {
        throw Violation("a commit reported success, but never landed");
      }
      finish(process, "committed");
    } catch (const Error& error) {
      note(process, error.what());
      judge_failure(process, error);
    }
  }

  LoadedTable connect(Process& process) {
    process.faults->hook = [&](const Call& call) { return at_seam(call); };
    const auto perform_swap = [&](const std::vector<PointerSwap>& swaps) {
      const PointerSwap& asked = swaps.at(0);
      if (process.is_ending || asked.table->properties.contains(kTurnProperty))
        return swap_for_turn(asked);
      if (!has_faults_ || !dice_.one_in(20)) return swap(process, asked);
      process.late_swap = asked;
      may_have_orphans_ = true;
      fail(kIo, "the swap timed out");
    };
    const Context context(with_faults(table_.bare_io, process.faults), table_.runtime);
    return {context,
            make_pointer_catalog(with_faults(table_.bare_store, process.faults, perform_swap),
                                 context.io, table_.runtime, "/lake"),
            table_.name, table_.state()};
  }

  void clean(Process& process, const LoadedTable& table) {
    if (dice_.one_in(3)) {
      remove_old_orphans(process, table);
    } else {
      expire_some(process, table);
    }
    finish(process, "cleanings");
  }

  // The shortest safe retention: all that is older than every commit that may still land.
  void remove_old_orphans(const Process& process, const LoadedTable& table) {
    int64_t cutoff_ms = process.started_ms;
    for (const Process& other : processes_) {
      if (!other.finished || other.late_swap) cutoff_ms = std::min(cutoff_ms, other.started_ms);
    }
    note(process, "remove orphans");
    // It may take an expired manifest before expiry has read it.
    may_have_orphans_ |= std::ranges::any_of(processes_, [](const Process& other) {
      return !other.finished && !other.writer && !other.committing.empty();
    });
    tally_["orphans removed"] += std::ssize(
        remove_orphans(table, {.older_than_ms = cutoff_ms, .allow_short_retention = true}));
  }

  void expire_some(Process& process, const LoadedTable& table) {
    ExpireOptions options{.older_than_ms = table_.runtime->now_ms() - dice_.pick({0, 0, 30}),
                          .retain_last = dice_.pick({1, 1, 2, 4}),
                          .clean_expired_metadata = dice_.one_in(2)};
    const auto line = table.metadata().ancestry(table.metadata().head());
    if (line.size() > 2 && dice_.one_in(4)) options.snapshot_ids = {line[1]->id};
    process.committing = {{.kind = Intent::Kind::kExpire, .expiry = options}};
    note(process, "expire");
    try {
      const ExpireResult result = expire(table, {options});
      tally_["snapshots expired"] += result.snapshots;
      tally_["data files expired"] += result.data_files;
    } catch (const Error& error) {
      note(process, error.what());
      const bool is_in_use =
          !options.snapshot_ids.empty() &&
          std::string_view(error.what()).find("cannot expire while") != std::string_view::npos;
      const bool has_expired =
          std::string_view(error.what()).starts_with("the snapshots have expired");
      if (has_expired != process.landed && error.code() != kCommitUnknown)
        throw Violation(str("expiry was wrong about its commit: {}", error.what()));
      if (!has_expired && !is_in_use) throw;
      may_have_orphans_ |= has_expired;
    }
  }

  void add_step(Process& process) {
    const size_t before = process.writer->steps().size();
    process.writer->add_step();
    if (process.writer->steps().size() > before)
      note(process, process.writer->steps().back().description);
  }

  Fault at_seam(const Call& call) {
    if (stopped_) return Fault::kNone;
    const bool is_swap = call.method == "swap";
    const int odds = is_swap ? 3 : call.method == "walk" || call.method == "remove" ? 15 : 60;
    while (!stopped_ && dice_.one_in(odds) && advance_someone()) ++tally_["cut-ins"];
    keeping_violations([&] {
      if (call.method == "remove" && model_.needs(std::string(call.subject)))
        throw Violation(str("{} is in the table, but was removed", call.subject));
    });
    if (!has_faults_ || !dice_.one_in(is_swap ? 8 : 300)) return Fault::kNone;
    may_have_orphans_ = true;
    return dice_.pick({Fault::kFail, Fault::kDoneButFailed, Fault::kPowerLoss});
  }

  // Taking a turn, or giving it back unused, must change nothing else.
  bool swap_for_turn(const PointerSwap& asked) {
    if (stopped_ || !table_.bare_store->swap({asked})) return false;
    ++tally_["turns taken or given back"];
    keeping_violations([&] { model_.land(asked.next, {}); });
    return true;
  }

  bool swap(Process& process, const PointerSwap& asked) {
    if (!table_.bare_store->swap({asked})) {
      ++tally_["lost races"];
      return false;
    }
    note(process, "lands");
    keeping_violations([&] {
      if (!process.may_land || process.landed) throw Violation("a commit landed after it was over");
      process.landed = true;
      model_.land(asked.next, process.committing);
    });
    return true;
  }

  void judge_failure(Process& process, const Error& error) {
    const ErrorCode code = error.code();
    const bool met_fault = process.faults->has_struck() || process.late_swap;
    // Expiry with no retention may take what a process was reading.
    const bool met_expiry = model_.expired_count() > process.expired_at_start;
    if (code != kConflict && !(met_expiry && code == kNotFound) &&
        !(met_fault && (code == kIo || code == kCommitUnknown))) {
      throw Violation(str("a writer failed without cause: {}", error.what()));
    }
    // Or the spec that it wrote for, once that is no longer the table's.
    const bool lost_its_spec =
        has_cleaners_ &&
        std::string_view(error.what()).find("partitioning changed") != std::string_view::npos;
    if (code == kConflict && !lost_its_spec && !process.committing.empty() &&
        std::ranges::all_of(process.committing, &Intent::is_blind)) {
      throw Violation(str("a blind append met a conflict: {}", error.what()));
    }
    process.may_land = code == kCommitUnknown;
    if (process.landed && !process.may_land) {
      throw Violation(str("a commit landed, but its writer was told: {}", error.what()));
    }
    // The files of a step that failed half built are the imaginary engine's to remove.
    may_have_orphans_ |= code == kNotFound;
    finish(process, code == kConflict   ? "conflicts"
                    : code == kNotFound ? "overtaken by expiry"
                    : code == kIo       ? "failed by a fault"
                                        : "unknown outcomes");
  }

  void finish(Process& process, const std::string& outcome) {
    ++tally_[outcome];
    process.is_ending = true;
    process.writer.reset();
    process.finished = true;
  }

  void check_files() const {
    std::set<std::string> stored;
    for (const char* name : {"/data", "/metadata"}) {
      const std::string folder = table_.metadata()->location + name;
      for (const std::string& file : table_.bare_io->list(folder))
        stored.insert(folder + "/" + file);
    }
    for (const std::string& path : model_.files()) {
      if (stored.erase(path) == 0)
        throw Violation(str("{} is in the table, but was removed", path));
    }
    if (!may_have_orphans_ && !stored.empty())
      throw Violation(str("{} was left behind", *stored.begin()));
  }

  void note(const Process& process, std::string_view event) const {
    if (options_.trace) std::puts(str("writer {}: {}", process.number, event).c_str());
  }

  const SimulationOptions& options_;
  Tally& tally_;
  Dice dice_;
  MemoryTable table_;
  Contents contents_;
  Model model_;
  const bool has_faults_;
  const bool has_cleaners_;
  const int max_at_once_;
  std::set<int64_t> unpublished_;
  bool may_have_orphans_ = false;
  bool stopped_ = false;
  std::exception_ptr violation_;
  std::list<Process> processes_;
};

}  // namespace

void simulate(uint64_t seed, const SimulationOptions& options, Tally& tally) {
  Simulation(seed, options, tally).run();
}

}  // namespace nunatak::test
