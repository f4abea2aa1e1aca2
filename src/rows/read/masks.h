// The column masks of the REST spec's read restrictions.
#pragma once

#include "kernel/metadata/read_rules.h"
#include "rows/arrow/batch.h"

namespace nunatak {

// Gives a function that masks batches of `fields`. Throws kUnsupported for a mask that its column
// cannot take. `salt` is the query's.
std::function<Batch(const Batch&)> masking(const Fields& fields,
                                           const std::vector<ColumnMask>& masks,
                                           const std::string& salt);

}  // namespace nunatak
