#pragma once

#include <atomic>
#include <list>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <unordered_map>

#include "kernel/avro/schema.h"
#include "kernel/base/memory_ledger.h"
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

// Manifests never change, so they are kept by path. The least recently used go first.
class ManifestCache {
 public:
  explicit ManifestCache(std::shared_ptr<MemoryLedger> ledger)
      : held_(std::move(ledger), Share::kEighth) {}
  // `size` and `key_metadata` are what the file's parent says of it.
  std::shared_ptr<const AvroRecords> get(FileIO& io, const std::string& path,
                                         std::optional<int64_t> size = {},
                                         const std::optional<std::string>& key_metadata = {});
  void stop_keeping() { keeps_ = false; }

 private:
  using Item = std::pair<std::string, std::shared_ptr<const AvroRecords>>;

  std::atomic<bool> keeps_ = true;
  std::mutex mutex_;
  Reservation held_;
  std::list<Item> newest_first_;
  std::unordered_map<std::string_view, std::list<Item>::iterator> by_path_;
};

}  // namespace nunatak
