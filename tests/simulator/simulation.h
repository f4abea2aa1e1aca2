// One seeded run: writers of every kind race for one table, and some of them meet faults.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "kernel/commit/file_change.h"
#include "simulator/records.h"

namespace nunatak::test {

struct SimulationOptions {
  std::optional<ConflictRule> disabled_rule;
  std::string disabled_invariant;  // As Runtime::enforces() names it.
  bool trace = false;              // Prints what each writer does.
};

// Throws if the table ever differs from the model, or a writer is told something untrue.
void simulate(uint64_t seed, const SimulationOptions& options, Tally& tally);

// The same seed's second run, with users' files, copies and twins around the tables. Throws if one
// of them loses a byte.
void simulate_bystanders(uint64_t seed, const SimulationOptions& options, Tally& tally);

}  // namespace nunatak::test
