#pragma once

#include <filesystem>
#include <string>

#include "kernel/base/runtime.h"

namespace nunatak::test {

// A new folder on the local disk, which goes with this object.
struct ScratchFolder {
  ScratchFolder() { std::filesystem::create_directory(path); }
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path, ignored);
  }

  const std::string path =
      std::filesystem::temp_directory_path() / ("nunatak-" + Runtime().random_uuid());
};

}  // namespace nunatak::test
