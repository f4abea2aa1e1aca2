#include "kernel/api/version.h"

#include "kernel/base/error.h"
#include "kernel/commit/refs.h"

namespace nunatak {

Version Version::of(const TableMetadata& table, const ScanOptions& options) {
  if (options.snapshot_id.has_value() + options.as_of_ms.has_value() + !options.ref.empty() > 1) {
    fail(kInvalidArgument, "give only one of a snapshot, a time and a branch or tag");
  }
  const auto as_it_was = [&](const Snapshot& snapshot) {
    return Version{&snapshot, &table.schema_of(snapshot)};
  };
  if (options.snapshot_id) return as_it_was(table.snapshot(*options.snapshot_id));
  if (options.as_of_ms) return as_it_was(table.snapshot_as_of(*options.as_of_ms));
  if (options.ref.empty() || options.ref == kMainBranch) return {table.head(), &table.schema()};
  const SnapshotRef& ref = find_ref(table, options.ref);
  const Snapshot& snapshot = table.snapshot(ref.snapshot_id);
  return ref.is_tag || table.is_of_another_definition(snapshot)
             ? as_it_was(snapshot)
             : Version{&snapshot, &table.schema()};
}

}  // namespace nunatak
