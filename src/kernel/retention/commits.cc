#include "kernel/retention/commits.h"

#include "kernel/commit/pending_commit.h"
#include "kernel/commit/regroup.h"
#include "kernel/manifest/manifest_list.h"
#include "kernel/metadata/properties.h"

namespace nunatak {

void commit_updates(const LoadedTable& table, Updates updates) {
  PendingCommit pending(table.context, table.backend, table.name, table.state);
  pending.add(std::move(updates));
  pending.commit();
}

Snapshot commit_change(const LoadedTable& table, Updates first, FileChange change) {
  PendingCommit pending(table.context, table.backend, table.name, table.state);
  pending.add(std::move(first), std::move(change));
  pending.commit();
  return *pending.current()->snapshots.back();
}

ManifestRewriteResult regroup_manifests(const LoadedTable& given, std::optional<int> spec_id) {
  const LoadedTable table = given.newest();
  const TableMetadata& metadata = table.metadata();
  const int spec = metadata.spec(spec_id.value_or(metadata.default_spec_id)).id;
  const std::vector<ManifestFile> all =
      read_manifest_list(table.context, metadata, metadata.head());
  if (manifests_to_regroup(metadata, all, spec, false).empty() &&
      manifests_to_regroup(metadata, all, spec, true).empty())
    return {};
  const Snapshot made = commit_change(
      table, {}, {.read = table.state.metadata, .is_compaction = true, .regrouped_spec = spec});
  return {number_property(made.summary, "manifests-replaced").value(),
          number_property(made.summary, "manifests-created").value()};
}

}  // namespace nunatak
