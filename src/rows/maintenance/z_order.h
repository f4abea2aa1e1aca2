#pragma once

#include "rows/write/row_writer.h"

namespace nunatak {

enum class Curve { kZ, kHilbert };

// Follows the curve through each value's rank in a sample, not through the value itself, so that
// columns count alike whatever their types and however they are skewed. `rows` have the fields
// `sampled`.
Ordering curve_ordering(Curve curve, const std::vector<int>& ids, const Fields& sampled,
                        const BatchSource& rows);

}  // namespace nunatak
