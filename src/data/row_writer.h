// Batches become data files or equality delete files, within the memory budget.
#pragma once

#include "data/rolling_writer.h"

namespace nunatak {

// Rows of these fields, partitioned and sorted as the table is now.
std::vector<DataFile> write_data(NewFiles& files, const Fields& fields, BatchSource rows);

// Rows of these fields, which hold the key and the spec's source columns.
std::vector<DataFile> write_equality_deletes(NewFiles& files, const PartitionSpec& spec,
                                             const Fields& fields, const std::vector<int>& key,
                                             BatchSource rows);

}  // namespace nunatak
