#pragma once

#include "nunatak/file_io.h"

namespace nunatak {

// Reads what lies under `recorded` from `actual` instead, and refuses to write.
std::shared_ptr<FileIO> make_moved_io(std::shared_ptr<FileIO> base, const std::string& recorded,
                                      std::string actual);

}  // namespace nunatak
