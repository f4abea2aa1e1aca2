// Writes the usual fields of top-level variants as columns of their own, as Parquet's
// VariantShredding.md says. A value goes there only if it comes back with the same type and scale.
#pragma once

#include "kernel/types/fields.h"
#include "rows/arrow/batch.h"

namespace nunatak {

// The same fields, but a variant whose first `rows` have a shape gets the parts of that as its own.
Fields with_shredding(Fields fields, const Batch& sample, int64_t rows);
// Takes batches of the usual schema to that of such fields.
Batch shredded(const Fields& fields, const Batch& batch);

}  // namespace nunatak
