// Checks of one data file or delete file against its manifest entry.
#pragma once

#include "kernel/manifest/context.h"
#include "kernel/manifest/entries.h"
#include "kernel/metadata/table_metadata.h"

namespace nunatak {

// Throws for damage, and gives what only deserves a warning. Without `deep` it opens a file only if
// its `size` is off, to tell a wrong record from a changed file. `schema` is one that can read it.
std::vector<std::string> check_file(const Context& context, const TableMetadata& table,
                                    const Schema& schema, const ManifestEntry& entry, int64_t size,
                                    bool deep);

}  // namespace nunatak
