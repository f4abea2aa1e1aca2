// Decides which folders a table or view may have. Whoever may read a table may read all that is in
// them, so only an operator can give it one that is, or may come to be, another's.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "apps/server/auth/authenticator.h"
#include "apps/server/confinement/fence.h"
#include "kernel/catalog/loaded_table.h"

namespace nunatak::server {

class Placement {
 public:
  Placement(const Catalog& catalog, const ServerOptions& options, State& state,
            Authenticator& authenticator);

  const AllowedRoots& roots() const { return *roots_; }
  Fence fence_of(const TableMetadata& table) const;
  Fence fence_of(const std::vector<std::string>& folders) const { return {roots_, folders}; }
  // The only way to a table's files. Its manifest cache is its own, since a shared one would give
  // out what it read for another table.
  Context context_within(Fence fence) const;
  LoadedTable confined(const TableName& name, const TableState& state) const;
  const std::shared_ptr<CatalogBackend>& fenced_catalog() const { return fenced_catalog_; }

  // Where a namespace's new tables go. Empty if the catalog does not say.
  std::string folder_of(const Namespace& space) const;

  // Sets a folder aside for a table that is yet to be created: `wanted`, or else the usual one.
  // Empty if the catalog will choose.
  std::string reserve(const Principal& who, const TableName& name, const std::string& uuid,
                      const std::string& wanted);
  // For a folder that the catalog chose.
  void reserve_as_given(const TableName& name, const std::string& uuid, const std::string& folder);
  // Whether `who` could create the table there now.
  bool is_reserved(const Principal& who, const TableName& name, const std::string& folder) const;
  // Uses up a reservation. False if there is none, and `who` needs one.
  bool redeem(const Principal& who, const TableName& name, const std::string& uuid,
              const std::string& folder);
  // Throws unless `who` may take a table from these folders to those.
  void allow_change(const Principal& who, const std::vector<std::string>& before,
                    const std::vector<std::string>& after);
  // After a drop. Files that are left there still keep other tables out.
  void release(const std::string& folder);

 private:
  void check_spelling(const std::string& folder) const;
  bool holds_table(const std::string& folder) const;
  bool reserve_if_unused(const TableName& name, const std::string& uuid, const std::string& folder,
                         bool may_restage);
  void mark_used(const std::string& folder);

  Catalog catalog_;
  State& state_;
  Authenticator& authenticator_;
  std::shared_ptr<const AllowedRoots> roots_;
  std::shared_ptr<CatalogBackend> fenced_catalog_;
};

}  // namespace nunatak::server
