#pragma once

#include "kernel/base/runtime.h"
#include "rows/arrow/row_keys.h"

namespace nunatak {

// Reads all of `rows`, and gives them back in the order of their keys. Past the budget, sorted
// runs wait in a temporary file. The runtime must outlive the result.
BatchSource sort_rows(const BatchSource& rows, const KeysOf& keys_of, size_t budget_bytes,
                      const Runtime& runtime);

}  // namespace nunatak
