#pragma once

#include <atomic>
#include <list>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <unordered_map>

#include "kernel/avro/schema.h"
#include "kernel/io/file_io.h"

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
  explicit ManifestCache(size_t budget_bytes) : budget_(budget_bytes) {}
  // `size` and `key_metadata` are what the file's parent says of it.
  std::shared_ptr<const AvroRecords> get(FileIO& io, const std::string& path,
                                         std::optional<int64_t> size = {},
                                         const std::optional<std::string>& key_metadata = {});
  void stop_keeping() { budget_ = 0; }

 private:
  using Item = std::pair<std::string, std::shared_ptr<const AvroRecords>>;

  std::atomic<size_t> budget_;
  std::mutex mutex_;
  size_t held_ = 0;
  std::list<Item> newest_first_;
  std::unordered_map<std::string_view, std::list<Item>::iterator> by_path_;
};

}  // namespace nunatak
