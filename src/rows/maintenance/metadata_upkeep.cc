// The public names of what the maintain layer does without reading rows.

#include "kernel/commit/pending_commit.h"
#include "kernel/manifest/table_keys.h"
#include "kernel/retention/commits.h"
#include "kernel/retention/expiry.h"
#include "kernel/retention/inventory.h"
#include "kernel/retention/orphans.h"
#include "kernel/retention/purge.h"

namespace nunatak {

ManifestRewriteResult rewrite_manifests(const Table& table, std::optional<int> spec_id,
                                        const std::vector<std::string>& sort_by) {
  return regroup_manifests(table.impl(), spec_id, sort_by);
}

ExpireResult expire_snapshots(const Table& table, const ExpireOptions& options) {
  return expire(table.impl(), {options});
}

std::vector<std::string> remove_orphan_files(const Table& table, const OrphanOptions& options) {
  return remove_orphans(table.impl(), options);
}

void rotate_encryption_key(const Table& given) {
  const LoadedTable table = given.impl().newest();
  PendingCommit pending(table.context, table.backend, table.name, table.state);
  pending.add_recipe([&](const MetadataPtr& base) { return rotate_keys(table.context, *base); });
  pending.commit();
}

PurgeResult purge_table(const Table& table) { return purge(table.impl()); }

TableHealth health_of(const Table& table) {
  const LoadedTable& loaded = table.impl();
  return Inventory(loaded.context, loaded.state.metadata, loaded.metadata().head()).health();
}

}  // namespace nunatak
