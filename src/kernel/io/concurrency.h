// Work on an object store mostly waits, so it takes more threads than there are cores.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>

#include "kernel/base/parallel.h"
#include "kernel/io/path.h"
#include "nunatak/file_io.h"

namespace nunatak {

// How many files like the one at `location` to work on at once, if each takes this much memory.
// It is never fewer than the runtime's threads.
int threads_for(const FileIO& io, const Runtime& runtime, std::string_view location,
                int64_t bytes_each);

// For work on files of a few megabytes.
void for_each_file(const FileIO& io, const Runtime& runtime, std::string_view location,
                   size_t count, const std::function<void(size_t)>& body);

// For cleaning up, where a failure only leaves orphans.
void remove_all_quietly(FileIO& io, std::span<const std::string> paths) noexcept;

}  // namespace nunatak
