#pragma once

#include "kernel/base/runtime.h"
#include "rows/arrow/row_keys.h"

namespace nunatak {

// The numbers of the batches' rows in the order of their keys, and equal ones as they came. It uses
// idle cores, so `keys_of` must allow any thread.
std::vector<int32_t> order_by_keys(const std::vector<Batch>& batches, const KeysOf& keys_of,
                                   const Runtime& runtime);
// The rows in that order. Each column must fit one array.
std::vector<Batch> sorted_in_memory(std::vector<Batch> batches, const KeysOf& keys_of,
                                    const Runtime& runtime);

}  // namespace nunatak
