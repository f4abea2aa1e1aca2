#pragma once

#include "kernel/base/runtime.h"
#include "nunatak/file_io.h"

namespace nunatak::sql {

// A folder that only such storage has.
inline const std::string kScratchFolder = "scratch://session";

// Reads through to `base`, which it never changes. What is written, at any path, stays in memory
// or in a spill file, and ends with it.
std::shared_ptr<FileIO> make_scratch_io(std::shared_ptr<FileIO> base,
                                        std::shared_ptr<Runtime> runtime);

}  // namespace nunatak::sql
