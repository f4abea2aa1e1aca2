#include "kernel/retention/adoption.h"

#include <algorithm>
#include <set>

#include "kernel/base/error.h"
#include "kernel/catalog/home.h"
#include "kernel/catalog/ownership_records.h"
#include "kernel/io/path.h"
#include "kernel/metadata/locations.h"
#include "kernel/metadata/metadata_json.h"
#include "kernel/metadata/ownership.h"
#include "kernel/retention/commits.h"

namespace nunatak {

namespace {

// The owner's versions are not marked as borrowed. If its newest has rows or columns that the table
// lacks, the table was registered too early.
void refuse_if_behind(const LoadedTable& table) {
  const TableMetadata& ours = table.metadata();
  FileIO& io = *table.context.io;
  std::set<std::string_view> own_line{file_name_of(table.state.location)};
  for (const MetadataLogEntry& entry : ours.metadata_log) own_line.insert(file_name_of(entry.file));

  const std::string folder(parent_of(table.state.location));
  std::vector<std::string> names = io.list(folder);
  std::erase_if(names, [](const std::string& name) { return !is_metadata_file(name); });
  // Of two with one number, the table's own won the race.
  std::ranges::sort(names, std::greater(), [&](const std::string& name) {
    return std::pair(metadata_version_of(name), own_line.contains(name));
  });
  for (const std::string& name : names) {
    MetadataPtr version;
    tolerating({kCorrupt, kNotFound}, [&] { version = read_metadata(io, folder + "/" + name); });
    if (!version || version->uuid != ours.uuid || is_marked_borrowed(*version)) continue;
    const auto is_known = [&](const auto& ref) {
      return ours.find_snapshot(ref.second.snapshot_id);
    };
    if (own_line.contains(name) ||
        (std::ranges::all_of(version->refs, is_known) && version->schema() == ours.schema()))
      return;
    fail(kDenied,
         "cannot adopt {}: another catalog has changed it since it was registered here, in {}/{}. "
         "Drop it here and register it again; or force the adoption, and lose those changes",
         table.title(), folder, name);
  }
}

}  // namespace

bool adopt(const LoadedTable& given, bool force) {
  const LoadedTable table = given.newest();
  const TableMetadata& metadata = table.metadata();
  FileIO& io = *table.context.io;
  if (Home* home = table.backend->home()) home->require_in_place();
  const Ownership ownership = table.backend->ownership(table.name, table.state);
  if (ownership.is_link)
    fail(kDenied, "cannot adopt {}: it {}", table.title(), ownership.why_borrowed);
  if (lies_apart(metadata, table.state.location)) {
    fail(kDenied,
         "cannot adopt {}: it is a copy whose files are still those in {}. For a table of its own, "
         "copy its folder with `moved`",
         table.title(), metadata.location);
  }
  if (ownership.has_twin) {
    fail(kDenied,
         "cannot adopt {}: the catalog has the same table under another name. Drop one of "
         "them, without PURGE",
         table.title());
  }
  // A table that names no owner may be in another catalog too, which must learn of the claim.
  const bool names_owner = metadata.properties.contains(kOwnerProperty) || claim_of(metadata) > 0;
  if (names_owner && ownership.why_borrowed.empty() &&
      newest_claim(io, metadata) <= claim_of(metadata))
    return false;
  if (!force) refuse_if_behind(table);
  // The claim comes first, so at no moment do two catalogs think that they own the table.
  const int64_t claim = make_claim(io, metadata);
  commit_updates(table, {update::RemoveProperties{{kBorrowedProperty, kOwnerProperty}},
                         update::SetProperties{{{kClaimProperty, std::to_string(claim)}}}});
  return true;
}

}  // namespace nunatak
