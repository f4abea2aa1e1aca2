// What lies between two snapshots.
#pragma once

#include <unordered_map>

#include "kernel/plan/planner.h"

namespace nunatak {

// The rows that came in and went out. A row that was only copied is in both.
struct ChangedRows {
  std::vector<TaskPtr> inserted;
  std::vector<TaskPtr> deleted;
};

// It keeps the manifests of the last snapshot, so a step along a line costs what that step wrote.
class ChangePlanner {
 public:
  explicit ChangePlanner(PlanRequest request);

  ChangedRows changes_of(const Snapshot& snapshot);
  // Either may be null, for no rows.
  ChangedRows difference(const Snapshot* from, const Snapshot* to);

 private:
  struct Manifest {
    std::vector<TaskPtr> files;                                   // With no deletes.
    std::unordered_multimap<std::string, size_t> numbers;         // In `files`, by path.
    std::unordered_multimap<std::string, ManifestEntry> deletes;  // By data file; "" for several.
  };
  using Manifests = std::vector<ManifestFile>;

  const Manifest& load(const ManifestFile& file);
  // The data files whose deletes differ; with "" if that may be any.
  std::set<std::string> targets_of_new_deletes(const Manifests& before, const Manifests& after);
  std::vector<TaskPtr> plan_side(const Manifests& side, const Manifests& other,
                                 const std::set<std::string>& targets);

  PlanRequest request_;
  std::unordered_map<std::string, Manifest> loaded_;  // By path.
};

// In the summary of a snapshot that gave a column another type. Earlier files lack that column.
inline const std::string kRewrittenColumnKey = "nunatak.rewritten-column";

// From after `since`, or from the table's first snapshot, up to `end`; oldest first. Throws if
// `since` is not an ancestor, or if snapshots in the range have expired or rewrote a column.
std::vector<const Snapshot*> snapshots_between(const TableMetadata& table,
                                               std::optional<int64_t> since, const Snapshot* end);

// The newest snapshot that both descend from, or are. Null if the table has none.
const Snapshot* common_ancestor(const TableMetadata& table, const Snapshot* a, const Snapshot* b);

}  // namespace nunatak
