#include "simulator/simulation.h"

#include <algorithm>
#include <cstdio>
#include <list>

#include "base/error.h"
#include "simulator/writer.h"
#include "support/memory_table.h"

namespace nunatak::test {
namespace {

// A writer, and what has become of it.
struct Process {
  int number = 0;
  int steps_left = 0;
  std::shared_ptr<Faults> faults = std::make_shared<Faults>();
  std::unique_ptr<Writer> writer;
  std::vector<Intent> committing;
  std::optional<PointerSwap> late_swap;  // Reported as failed, but still on its way.
  bool running = false;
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
        most_at_once_(2 + dice_.below(2)) {}

  ~Simulation() {
    stopped_ = true;
    processes_.clear();
  }

  void run() {
    model_.land(table_.state().location, {});
    while (advance_someone()) {
      if (violation_) std::rethrow_exception(violation_);
    }
    check_files();
    if (!table_.runtime->warnings.empty()) throw Violation(table_.runtime->warnings[0]);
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
    if (processes_.size() < kWriters && active < (processes_.size() < 2 ? 1 : most_at_once_)) {
      ready.push_back(nullptr);
    }
    if (ready.empty()) return false;
    Process* chosen = ready[dice_.below(ready.size())];
    if (chosen == nullptr) {
      chosen = &processes_.emplace_back(static_cast<int>(processes_.size()),
                                        dice_.pick({1, 1, 1, 2, 3}));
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
      if (!process.writer) start(process);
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

  void start(Process& process) {
    process.faults->hook = [&](const Call& call) { return at_seam(call); };
    const auto perform_swap = [&](const std::vector<PointerSwap>& swaps) {
      const PointerSwap& asked = swaps.at(0);
      if (!has_faults_ || !dice_.one_in(20)) return swap(process, asked);
      process.late_swap = asked;
      any_fault_ = true;
      fail(kIo, "the swap timed out");
    };
    const Context context(with_faults(table_.bare_io, process.faults), table_.runtime);
    process.writer = std::make_unique<Writer>(
        Shared{dice_, contents_, model_, options_.disabled_rule}, context,
        make_pointer_catalog(with_faults(table_.bare_store, process.faults, perform_swap),
                             context.io, table_.runtime, "/lake"),
        table_.name);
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
    while (!stopped_ && dice_.one_in(is_swap ? 3 : 60) && advance_someone()) ++tally_["cut-ins"];
    if (!has_faults_ || !dice_.one_in(is_swap ? 8 : 300)) return Fault::kNone;
    any_fault_ = true;
    return dice_.pick({Fault::kFail, Fault::kDoneButFailed, Fault::kPowerLoss});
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
    if (code != kConflict && !(met_fault && (code == kIo || code == kCommitUnknown))) {
      throw Violation(str("a writer failed without cause: {}", error.what()));
    }
    if (code == kConflict && !process.committing.empty() &&
        std::ranges::all_of(process.committing, &Intent::is_blind)) {
      throw Violation(str("a blind append met a conflict: {}", error.what()));
    }
    process.may_land = code == kCommitUnknown;
    if (process.landed && !process.may_land) {
      throw Violation(str("a commit landed, but its writer was told: {}", error.what()));
    }
    finish(process, code == kConflict ? "conflicts"
                    : code == kIo     ? "failed by a fault"
                                      : "unknown outcomes");
  }

  void finish(Process& process, const std::string& outcome) {
    ++tally_[outcome];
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
    if (!any_fault_ && !stored.empty()) throw Violation(str("{} was left behind", *stored.begin()));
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
  const int most_at_once_;
  bool any_fault_ = false;
  bool stopped_ = false;
  std::exception_ptr violation_;
  std::list<Process> processes_;
};

}  // namespace

void simulate(uint64_t seed, const SimulationOptions& options, Tally& tally) {
  Simulation(seed, options, tally).run();
}

}  // namespace nunatak::test
