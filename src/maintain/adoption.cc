#include "maintain/adoption.h"

#include "base/error.h"
#include "catalog/home.h"
#include "catalog/ownership_records.h"
#include "maintain/commits.h"
#include "metadata/ownership.h"

namespace nunatak {

bool adopt(const LoadedTable& given) {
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
         "copy its folder with --moved",
         table.title(), metadata.location);
  }
  if (ownership.has_twin) {
    fail(kDenied,
         "cannot adopt {}: the catalog has the same table under another name. Drop one of "
         "them, without PURGE",
         table.title());
  }
  if (ownership.why_borrowed.empty() && newest_claim(io, metadata) <= claim_of(metadata))
    return false;
  // The claim comes first, so at no moment do two catalogs think that they own the table.
  const int64_t claim = make_claim(io, metadata);
  commit_updates(table, {update::RemoveProperties{{kBorrowedProperty, kOwnerProperty}},
                         update::SetProperties{{{kClaimProperty, std::to_string(claim)}}}});
  return true;
}

}  // namespace nunatak
