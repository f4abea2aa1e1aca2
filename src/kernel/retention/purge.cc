#include "kernel/retention/purge.h"

#include "kernel/base/error.h"
#include "kernel/base/text.h"
#include "kernel/catalog/dropped_tables.h"
#include "kernel/catalog/ownership_records.h"
#include "kernel/manifest/table_keys.h"
#include "kernel/metadata/read_rules.h"
#include "kernel/retention/file_set.h"
#include "kernel/retention/reachable.h"

namespace nunatak {
namespace {

FileSet files_of(const LoadedTable& table) {
  FileSet files;
  Reach(table.context, true).everything(table.state, [&](const std::string& path, FileKind kind) {
    files.add(path, kind);
  });
  tolerating({kDenied}, [&] {
    for (const std::string& path : claim_files(*table.context.io, table.metadata()))
      files.add(path, FileKind::kClaim);
  });
  return files;
}

}  // namespace

PurgeResult purge(const LoadedTable& given) {
  const LoadedTable table = given.newest();
  DeletionGate gate = gate_of(table);
  // A catalog that signs our requests signs none for a table that has been dropped.
  const bool loses_access =
      table.context.io->settings_for(table.metadata().location).contains("s3.signer.url");
  const bool is_left_to_catalog =
      (loses_access || gate.is_banned_only_by_storage()) && table.backend->names().can_purge();
  if (!is_left_to_catalog || !gate.is_banned_only_by_storage()) gate.require_open("purge");
  require_key_access(table.context, table.metadata());
  require_unrestricted(table.metadata());
  FileSet files = files_of(table);
  const int64_t spared = files.keep_owned(gate);

  const auto leave_to_catalog = [&]() -> PurgeResult {
    // A catalog deletes every file that a table names.
    if (spared > 0) {
      fail(kDenied,
           "cannot purge {}: only the catalog may delete, and it would take {} that the table does "
           "not own. Drop it without PURGE",
           table.title(), counted(spared, "file"));
    }
    table.backend->names().drop_and_purge(table.name);
    return {.is_left_to_catalog = true};
  };
  if (is_left_to_catalog) return leave_to_catalog();
  try {
    drop_restorably(*table.backend, *table.context.runtime, table.name);
  } catch (const DropsOnlyWithPurge&) {
    return leave_to_catalog();
  }
  at_place("the table was dropped, but some of its files are left", [&] { files.remove(gate); });
  return {.spared_files = spared};
}

}  // namespace nunatak
