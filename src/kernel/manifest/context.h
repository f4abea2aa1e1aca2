#pragma once

#include <memory>

#include "kernel/base/runtime.h"
#include "kernel/manifest/manifest_cache.h"
#include "nunatak/file_io.h"
#include "nunatak/key_manager.h"

namespace nunatak {

// The outside world, as every layer from here up is handed it. Copies share everything.
struct Context {
  Context(std::shared_ptr<FileIO> file_io, std::shared_ptr<Runtime> machine,
          std::shared_ptr<KeyManager> key_manager = nullptr)
      : io(std::move(file_io)),
        runtime(std::move(machine)),
        manifests(std::make_shared<ManifestCache>(runtime->memory)),
        hot_data(std::make_shared<RecentCache>(runtime->memory)),
        keys(std::move(key_manager)) {}

  std::shared_ptr<FileIO> io;
  std::shared_ptr<Runtime> runtime;
  std::shared_ptr<ManifestCache> manifests;
  std::shared_ptr<RecentCache> hot_data;  // Footers and pages that scans read again.
  std::shared_ptr<KeyManager> keys;       // Null if none is configured.
};

}  // namespace nunatak
