#include <cstdio>
#include <span>

#include "kernel/base/error.h"
#include "kernel/base/text.h"
#include "simulator/simulation.h"

namespace nunatak::test {
namespace {

const std::map<std::string_view, ConflictRule> kRuleOptions{
    {"--without=file-removed", ConflictRule::kFileRemoved},
    {"--without=delete-lost", ConflictRule::kDeleteLost},
    {"--without=second-vector", ConflictRule::kSecondVector},
    {"--without=row-changed", ConflictRule::kRowChanged},
    {"--without=new-rows", ConflictRule::kNewRows},
    {"--without=read-rows-gone", ConflictRule::kReadRowsGone},
};

const std::set<std::string_view> kInvariants{
    "own-folders",      "added-files",    "orphan-age", "orphan-names", "fresh-folder",
    "others-folders",   "owner",          "twins",      "claims",       "forks",
    "copied-warehouse", "unasked-expiry", "grace"};
const std::set<std::string, std::less<>> kResolverRules{"changed-reads", "changed-rows",
                                                        "carried-deletes"};

int usage() {
  std::fputs("usage: simulator FIRST_SEED [LAST_SEED] [--trace] [--bystanders] [--without=RULE]\n",
             stderr);
  return 2;
}

int run(std::span<char*> arguments) {
  SimulationOptions options;
  bool only_bystanders = false;
  std::vector<uint64_t> seeds;
  for (const std::string_view argument : arguments) {
    if (const auto seed = parse_number<uint64_t>(argument)) {
      seeds.push_back(*seed);
    } else if (kRuleOptions.contains(argument)) {
      options.disabled_rule = kRuleOptions.at(argument);
    } else if (const auto name = argument.substr(argument.find('=') + 1);
               argument.starts_with("--without=") &&
               (kInvariants.contains(name) || kResolverRules.contains(name))) {
      options.disabled_invariant = name;
    } else if (argument == "--bystanders") {
      only_bystanders = true;
    } else if (argument == "--trace") {
      options.trace = true;
    } else {
      return usage();
    }
  }
  if (seeds.empty() || seeds.size() > 2 || seeds.front() > seeds.back()) return usage();

  Tally tally;
  for (uint64_t seed = seeds.front(); seed <= seeds.back(); ++seed) {
    try {
      if (!kInvariants.contains(options.disabled_invariant) && !only_bystanders)
        simulate(seed, options, tally);
      if (!options.disabled_rule && !kResolverRules.contains(options.disabled_invariant))
        simulate_bystanders(seed, options, tally);
    } catch (const std::exception& error) {
      std::puts(str("seed {} failed: {}", seed, error.what()).c_str());
      return 1;
    }
  }
  std::puts(str("seeds {} to {} passed", seeds.front(), seeds.back()).c_str());
  for (const auto& [event, count] : tally) std::puts(str("{:>10} {}", count, event).c_str());
  return 0;
}

}  // namespace
}  // namespace nunatak::test

int main(int count, char** arguments) {
  return nunatak::test::run({arguments + 1, arguments + count});
}
