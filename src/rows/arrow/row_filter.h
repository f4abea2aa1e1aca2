#pragma once

#include <vector>

#include "kernel/expr/predicate.h"
#include "rows/arrow/batch.h"

namespace nunatak {

// Clears keep[row] for each row that fails the filter. The batch has these fields.
void clear_failing_rows(const Predicate& filter, const Batch& batch, const Fields& fields,
                        std::vector<uint8_t>& keep);

// For each row of plain strings or bytes, 1 if it holds `text`. For a null it means nothing.
std::vector<uint8_t> rows_containing(const arrow::ArrayData& strings, std::string_view text);

Batch filter_rows(const Predicate& filter, const Batch& batch, const Fields& fields);

}  // namespace nunatak
