// Views and renames that commit together with tables.
#pragma once

#include "kernel/catalog/catalog_backend.h"

namespace nunatak {

struct Rename {
  TableName from;
  TableName to;
  std::string expected;  // If set, the metadata file that `from` must still be at.
};

// The renames come last, in their order, so tables and views go by the names that they began with.
struct NameChanges {
  bool is_empty() const { return views.empty() && renames.empty(); }

  std::map<TableName, ViewState> views;  // Each with the location of the version that it replaces.
  std::vector<Rename> renames;
};

// What some catalogs can do besides.
class NameCommitter {
 public:
  virtual ~NameCommitter() = default;

  // Null for a catalog that cannot.
  static NameCommitter* of(CatalogBackend& catalog) {
    auto* committer = dynamic_cast<NameCommitter*>(&catalog);
    return committer != nullptr && committer->can_commit_names() ? committer : nullptr;
  }

  virtual bool can_commit_names() = 0;
  // As commit_all(), but with one result if there is no table. Throws kConflict if a view has
  // changed.
  virtual std::vector<CommitResult> commit_with_names(const std::vector<TableCommit>& commits,
                                                      const NameChanges& names) = 0;
};

}  // namespace nunatak
