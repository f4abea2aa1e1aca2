// Manifest entries for files that are never written, so that the core is tested without Arrow.
#pragma once

#include <string>
#include <vector>

#include "kernel/manifest/entries.h"
#include "kernel/metadata/table_metadata.h"

namespace nunatak::test {

// Values for the first columns of the table's current schema. Later columns are not in the file.
using Row = std::vector<Value>;

std::vector<Value> partition_of(const TableMetadata& table, const PartitionSpec& spec,
                                const Row& row);

// With true metrics. The rows must share a partition of the default spec.
DataFile data_file(const TableMetadata& table, std::string path, const std::vector<Row>& rows,
                   size_t bound_length = 16);

// Deletes by the given columns of `rows`, in the partition of the first of them.
DataFile equality_deletes(const TableMetadata& table, const PartitionSpec& spec, std::string path,
                          std::vector<int> field_ids, const std::vector<Row>& rows);
// Names its targets, which share a partition, only by the bounds of its path column.
DataFile position_deletes(std::string path, const std::vector<DataFile>& targets,
                          int64_t count = 1);
DataFile deletion_vector(std::string path, int64_t offset, const DataFile& target,
                         int64_t count = 1);

}  // namespace nunatak::test
