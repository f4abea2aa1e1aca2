#pragma once

#include <atomic>
#include <memory>
#include <optional>
#include <string>

#include "kernel/avro/schema.h"
#include "kernel/base/recent_cache.h"
#include "nunatak/file_io.h"

namespace nunatak {

// A manifest or a manifest list, inflated but not decoded.
struct AvroRecords {
  static AvroRecords read(FileIO& io, const std::string& path, std::optional<int64_t> size = {},
                          const std::optional<std::string>& key_metadata = {});

  std::shared_ptr<const avro::Node> schema;
  std::string spec_id;  // From the header; empty if absent.
  std::string bytes;
  int64_t count = 0;
  int64_t file_size = 0;
};

// Manifests never change, so they are kept by path.
class ManifestCache {
 public:
  explicit ManifestCache(std::shared_ptr<MemoryLedger> ledger) : recent_(std::move(ledger)) {}
  // `size` and `key_metadata` are what the file's parent says of it.
  std::shared_ptr<const AvroRecords> get(FileIO& io, const std::string& path,
                                         std::optional<int64_t> size = {},
                                         const std::optional<std::string>& key_metadata = {});
  void stop_keeping() { keeps_ = false; }

 private:
  std::atomic<bool> keeps_ = true;
  RecentCache recent_;
};

}  // namespace nunatak
