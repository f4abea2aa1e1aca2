#include "kernel/retention/commits.h"

#include "kernel/base/error.h"
#include "kernel/base/text.h"
#include "kernel/commit/pending_commit.h"
#include "kernel/commit/regroup.h"
#include "kernel/commit/retry.h"
#include "kernel/manifest/manifest_list.h"
#include "kernel/metadata/properties.h"

namespace nunatak {

void try_on_newest(const LoadedTable& table,
                   const std::function<void(const LoadedTable&, bool is_first)>& attempt) {
  constexpr int64_t kMaxRetries = 5;
  CommitRetries limits = CommitRetries::of(table.metadata().properties);
  limits.max_retries = std::min(limits.max_retries, kMaxRetries);
  std::exception_ptr conflict;
  const auto try_once = [&] {
    try {
      conflict ? attempt(table.newest(), false) : attempt(table, true);
      return true;
    } catch (const Error& error) {
      if (error.code() != kConflict) throw;
      conflict = std::current_exception();
      return false;
    }
  };
  if (!retry_commit(*table.context.runtime, limits, try_once)) std::rethrow_exception(conflict);
}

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

ManifestRewriteResult regroup_manifests(const LoadedTable& given, std::optional<int> spec_id,
                                        const std::vector<std::string>& sort_by) {
  const LoadedTable table = given.newest();
  const TableMetadata& metadata = table.metadata();
  const int spec = metadata.spec(spec_id.value_or(metadata.default_spec_id)).id;
  const std::vector<PartitionField>& fields = metadata.spec(spec).fields;
  std::vector<size_t> positions;
  for (const std::string& name : sort_by) {
    positions.push_back(std::ranges::find(fields, name, &PartitionField::name) - fields.begin());
    if (positions.back() == fields.size())
      fail(kInvalidArgument, "the partition spec {} has no field {}", spec, excerpt(name));
  }
  const std::vector<ManifestFile> all =
      read_manifest_list(table.context, metadata, metadata.head());
  if (manifests_to_regroup(metadata, all, spec, false).empty() &&
      manifests_to_regroup(metadata, all, spec, true).empty())
    return {};
  const Snapshot made = commit_change(table, {},
                                      {.read = table.state.metadata,
                                       .is_compaction = true,
                                       .regrouped_spec = spec,
                                       .regrouped_by = positions});
  return {number_property(made.summary, "manifests-replaced").value(),
          number_property(made.summary, "manifests-created").value()};
}

}  // namespace nunatak
