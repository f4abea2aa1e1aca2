#pragma once

#include "kernel/crypto/file_key.h"
#include "kernel/manifest/context.h"
#include "kernel/manifest/entries.h"
#include "kernel/metadata/table_metadata.h"

namespace nunatak {

inline constexpr std::string_view kEngineName = "nunatak";

// Counts that an early v1 writer left out are filled in from the manifests. Null gives none.
std::vector<ManifestFile> read_manifest_list(const Context& context, const TableMetadata& table,
                                             const Snapshot* snapshot);

// Writes to snapshot.manifest_list, and gives its key metadata if it has a key. Nothing in
// `manifests` may be kUnassigned.
std::optional<std::string> write_manifest_list(const Context& context, int format_version,
                                               const Snapshot& snapshot,
                                               const std::vector<ManifestFile>& manifests,
                                               const FileKey& key = {});

}  // namespace nunatak
