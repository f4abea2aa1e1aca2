// Manifests whose entries are in the order of their partitions can each be skipped more often.
#pragma once

#include "kernel/manifest/manifest_writer.h"

namespace nunatak {

// Those of one spec and kind; none if they are one that needs no splitting.
std::vector<ManifestFile> manifests_to_regroup(const TableMetadata& table,
                                               const std::vector<ManifestFile>& all, int spec_id,
                                               bool has_deletes);

// Copies the live entries. It reads the sources once for each part that fits the memory budget.
// `fields` is as FileChange::regrouped_by.
void write_in_partition_order(const Context& context, const TableMetadata& table,
                              const std::vector<ManifestFile>& sources,
                              const std::vector<size_t>& fields, ManifestWriter& writer);

// Nulls come first.
bool partition_less(const std::vector<Value>& a, const std::vector<Value>& b);

}  // namespace nunatak
