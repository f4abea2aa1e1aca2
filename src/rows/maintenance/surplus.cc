#include "rows/maintenance/surplus.h"

#include <span>
#include <unordered_set>

#include "kernel/base/error.h"
#include "kernel/metadata/publications.h"

namespace nunatak {

Surplus surplus_of(const TableMetadata& table, size_t max_snapshots) {
  using Snapshots = std::unordered_set<const Snapshot*>;
  const std::vector<const Snapshot*> line = lineage_of_main(table);
  if (line.size() <= max_snapshots) return {};
  const Snapshots of_main(line.begin(), line.end());
  Snapshots needed;
  Snapshots forks;
  for (const auto& [name, ref] : table.refs) {
    needed.insert(table.head(name));
    if (ref.is_tag || name == kMainBranch) continue;
    forks.insert(table.head(name));
    for (const Snapshot* snapshot : table.ancestry(table.head(name))) {
      if (!of_main.contains(snapshot) || ref.retention != Retention()) needed.insert(snapshot);
    }
  }
  for (const auto& snapshot : table.snapshots) {
    if (!of_main.contains(snapshot.get()))
      forks.insert(table.find_snapshot(snapshot->parent_id.value_or(-1)));
  }

  Surplus surplus;
  const auto old = std::span(line).subspan(max_snapshots);
  // With the record of a publication goes the means to repeat it.
  for (const Snapshot* snapshot : old) {
    for (const int64_t id : repeated_by(table, snapshot->summary)) {
      const Snapshot* source = table.find_snapshot(id);
      if (source == nullptr || of_main.contains(source)) continue;
      if (needed.contains(source)) {
        forks.erase(fork_from_main(table, source));
      } else {
        surplus.snapshots.push_back(id);
      }
    }
  }
  for (const Snapshot* snapshot : old) {
    if (forks.contains(snapshot)) {
      surplus.ancestors += str(" {}", snapshot->id);
    } else if (!needed.contains(snapshot)) {
      surplus.snapshots.push_back(snapshot->id);
    }
  }
  if (!surplus.ancestors.empty())
    surplus.ancestors.insert(0, std::to_string(line[max_snapshots - 1]->id));
  return surplus;
}

}  // namespace nunatak
