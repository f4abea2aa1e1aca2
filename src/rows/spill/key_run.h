// The part of a KeyTable that is on disk.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "kernel/base/bytes.h"
#include "kernel/crypto/scratch_file.h"
#include "rows/arrow/row_keys.h"

namespace nunatak {

// A key's rank is a hash of all but its last byte, and then that byte. In this order consecutive
// numbers stay together, so a batch of them meets few blocks of a run.
inline uint64_t hash_of(uint64_t rank) {
  const __uint128_t product = __uint128_t{rank} * 0x9E37'79B9'7F4A'7C15;
  return static_cast<uint64_t>(product ^ product >> 64);
}

// Laid out alike in memory and on disk: rank, value, length of the key, key.
struct KeyRecord {
  static constexpr size_t kHeaderBytes = 20;
  static KeyRecord at(const char* bytes) {
    return {load_little_endian<uint64_t>(bytes),
            load_little_endian<int64_t>(bytes + 8),
            {bytes + kHeaderBytes, load_little_endian<uint32_t>(bytes + 16)}};
  }
  void write_at(char* bytes) const {
    const auto length = static_cast<uint32_t>(key.size());
    std::memcpy(bytes, &rank, 8);
    std::memcpy(bytes + 8, &value, 8);
    std::memcpy(bytes + 16, &length, 4);
    key.copy(bytes + kHeaderBytes, length);
  }
  size_t size() const { return kHeaderBytes + key.size(); }

  uint64_t rank = 0;
  int64_t value = 0;
  std::string_view key;
};

// Records in a temporary file, in the order of their ranks. A lookup reads one block, or none if
// the Bloom filter rules the key out or the lookup before it read that block.
class KeyRun {
 public:
  // Each record stays valid until the next is asked for.
  using Records = std::function<std::optional<KeyRecord>()>;

  KeyRun(const Records& sorted, size_t filter_bytes);
  static std::unique_ptr<KeyRun> merge(const KeyRun& a, const KeyRun& b, size_t filter_bytes);

  int64_t count() const { return count_; }
  // Raises each row's value to the greatest that is recorded for its key.
  void raise(const RowKeys& keys, std::span<const uint64_t> ranks, std::span<int64_t> values) const;

 private:
  Records records() const;
  void read_block(size_t index, std::string& out) const;

  ScratchFile file_;
  std::vector<uint64_t> first_ranks_;  // Of each block. No rank spans two blocks.
  std::vector<int64_t> offsets_;       // Of each block, and of the end.
  std::vector<uint64_t> filter_;
  int64_t count_ = 0;
};

}  // namespace nunatak
