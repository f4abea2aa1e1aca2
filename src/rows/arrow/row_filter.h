#pragma once

#include <vector>

#include "kernel/expr/predicate.h"
#include "rows/arrow/batch.h"

namespace nunatak {

// Clears keep[row] for each row that fails the filter. The batch has these fields.
void clear_failing_rows(const Predicate& filter, const Batch& batch, const Fields& fields,
                        std::vector<uint8_t>& keep);

Batch filter_rows(const Predicate& filter, const Batch& batch, const Fields& fields);

}  // namespace nunatak
