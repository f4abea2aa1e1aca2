// Partition transforms and sort orders, over whole columns.
#pragma once

#include "nunatak/layout.h"
#include "rows/arrow/row_keys.h"

namespace nunatak {

// Each row's partition values, one column for each field of the spec. Their Arrow types may be
// wider than the result types, but value_at gives the right Value.
std::vector<KeyColumn> partition_columns(const PartitionSpec& spec, const Batch& batch,
                                         const Fields& fields);
std::vector<KeyColumn> sort_columns(const SortOrder& order, const Batch& batch,
                                    const Fields& fields);

}  // namespace nunatak
