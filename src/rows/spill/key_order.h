#pragma once

#include "kernel/base/runtime.h"
#include "rows/arrow/row_keys.h"

namespace nunatak {

// The batch's rows in the order of their keys, and equal ones as they came. It uses idle cores, so
// `keys_of` must allow any thread.
std::vector<int32_t> order_by_keys(const Batch& batch, const KeysOf& keys_of,
                                   const Runtime& runtime);

}  // namespace nunatak
