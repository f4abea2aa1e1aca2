#pragma once

#include "nunatak/file_io.h"

namespace nunatak {

// Files in memory. Without a clock, every file is as old as can be.
std::shared_ptr<FileIO> make_memory_io(std::function<int64_t()> now_ms = {});

}  // namespace nunatak
