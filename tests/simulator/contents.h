// What the imaginary files hold. Storage has only an empty stand-in for each, so that writing one
// can fail and removing one is noticed.
#pragma once

#include <set>
#include <unordered_map>

#include "kernel/plan/planner.h"
#include "simulator/records.h"

namespace nunatak::test {

// Each by DataFile::identity().
struct Contents {
  // The positions that the task's position deletes and vector cover.
  std::set<int64_t> deleted_positions(const FileTask& task) const;
  // The live rows by position, with their row ids filled in.
  std::map<int64_t, Record> read(const FileTask& task) const;

  std::unordered_map<std::string, std::vector<Record>> rows;
  std::unordered_map<std::string, std::map<std::string, std::set<int64_t>>> positions;
  std::unordered_map<std::string, std::set<int64_t>> keys;
};

}  // namespace nunatak::test
