#pragma once

#include <malloc.h>

#include <cstdlib>

#include "kernel/base/memory_ledger.h"

namespace nunatak::cli {

// Arrow's default allocator uses huge pages, which makes a scan a fifth faster, but it is slow to
// return memory. This has effect only before the first batch.
inline void prefer_memory_to_speed() { setenv("ARROW_DEFAULT_MEMORY_POOL", "jemalloc", 0); }

inline void suit_allocators_to(int64_t budget_bytes) {
  if (budget_bytes < kUsualMemoryBudget) prefer_memory_to_speed();
}

}  // namespace nunatak::cli
