// Estimates a count of distinct values from the smallest of their hashes. Hash, seed and stored
// form are those of Apache DataSketches, so other engines can read it and merge it with theirs.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace nunatak {

class ThetaSketch {
 public:
  static constexpr const char* kBlobType = "apache-datasketches-theta-v1";
  static constexpr int64_t kMaxBytes = 640 << 10;  // In memory.

  static uint64_t hash(std::string_view bytes);
  void add(uint64_t hash);

  int64_t estimate();
  std::string serialize();

 private:
  void settle();

  uint64_t theta_ = INT64_MAX;  // Only hashes below it are kept.
  std::vector<uint64_t> hashes_;
  std::vector<uint64_t> recent_ = std::vector<uint64_t>(1 << 14);  // Catches most repeats.
};

}  // namespace nunatak
