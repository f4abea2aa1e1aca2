#pragma once

#include "kernel/base/runtime.h"
#include "rows/arrow/row_keys.h"

namespace nunatak {

// Reads all of `rows`, and gives them back in the order of their keys, and equal ones as they came.
// Those that the ledger has no room for wait, as sorted runs, in a temporary file. The runtime must
// outlive the result, and any thread may call `rows` and `keys_of`.
BatchSource sort_rows(const BatchSource& rows, const KeysOf& keys_of, const Runtime& runtime);

}  // namespace nunatak
