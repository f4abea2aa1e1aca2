// Keeps a table out of folders that are someone else's.
#pragma once

#include <optional>
#include <string>

#include "kernel/catalog/loaded_table.h"
#include "nunatak/catalog.h"

namespace nunatak {

// The folder, at or above `path`, of a table or view other than `table`; unset if there is none.
// One that this catalog knows to be dropped counts only if `counts_dropped`: it may be restored.
// Folders that we may not list count as nobody's.
std::optional<std::string> other_table_around(const LoadedTable& table, const std::string& path,
                                              bool counts_dropped);

// Throws kDenied if there is such a table, not counting dropped ones.
void refuse_others_folder(const LoadedTable& table, const std::string& folder);
// For the folders of data and metadata that change. `before` is empty for a new table.
void refuse_others_folders(const LoadedTable& table, const TableMetadata& before,
                           const TableMetadata& after);

// For a new table, whose state is empty. `definition` has no location if the user chose none.
Updates place_new_table(const LoadedTable& table, TableDefinition definition);
// Where that throws CannotStage.
TableState create_empty_table(const LoadedTable& table, const TableDefinition& definition);

// Throws kDenied if the updates would have the table write into another's folder. Otherwise gives
// them back, with a record of any folder that the table leaves.
Updates with_folders_checked(const LoadedTable& table, const TableMetadata& current,
                             Updates updates);

// The metadata file at which the catalog has the table of this folder; unset if it owns no such
// table. The newest file there may be of a commit that failed, or that went through another
// catalog.
std::optional<std::string> table_in_folder(CatalogBackend& catalog, const Runtime& runtime,
                                           const std::string& folder);

}  // namespace nunatak
