#pragma once

#include "rows/write/row_writer.h"

namespace nunatak {

// Interleaves the bits of each value's rank in a sample, not of the value itself, so that columns
// count alike whatever their types and however they are skewed. `rows` have the fields `sampled`.
Ordering z_ordering(const std::vector<int>& ids, const Fields& sampled, const BatchSource& rows);

}  // namespace nunatak
