// Allocators keep what is freed, for each thread apart. These hold that within the memory budget.
#pragma once

#include <cstdint>

namespace nunatak::cli {

// Arrow's default allocator uses huge pages, which makes a scan a fifth faster, but it is slow to
// return memory. This has effect only before the first batch.
void prefer_memory_to_speed();

// From now on, freed memory goes back to the system whenever the process outgrows the budget.
void suit_allocators_to(int64_t budget_bytes);

}  // namespace nunatak::cli
