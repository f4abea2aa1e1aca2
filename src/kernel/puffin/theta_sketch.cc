#include "kernel/puffin/theta_sketch.h"

#include <algorithm>
#include <cmath>

#include "kernel/base/bytes.h"

namespace nunatak {
namespace {

// The standard error is one over its root: 0.8%.
constexpr size_t kKeptHashes = 16'384;
constexpr uint64_t kSeed = 9001;

uint64_t avalanche(uint64_t bits) {
  bits = (bits ^ bits >> 33) * 0xff51afd7ed558ccd;
  bits = (bits ^ bits >> 33) * 0xc4ceb9fe1a85ec53;
  return bits ^ bits >> 33;
}

// The first half of MurmurHash3's 128 bits, in its x64 variant.
uint64_t murmur3_64(std::string_view bytes, uint64_t seed) {
  constexpr uint64_t kFirst = 0x87c37b91114253d5;
  constexpr uint64_t kSecond = 0x4cf5ad432745937f;
  const uint64_t length = bytes.size();
  uint64_t low = seed;
  uint64_t high = seed;
  for (;; bytes.remove_prefix(16)) {
    uint64_t block[2] = {};
    const bool is_whole = bytes.copy(reinterpret_cast<char*>(block), 16) == 16;
    low ^= std::rotl(block[0] * kFirst, 31) * kSecond;
    if (is_whole) low = (std::rotl(low, 27) + high) * 5 + 0x52dce729;
    high ^= std::rotl(block[1] * kSecond, 33) * kFirst;
    if (!is_whole) break;
    high = (std::rotl(high, 31) + low) * 5 + 0x38495ab5;
  }
  low = (low ^ length) + (high ^ length);
  high = (high ^ length) + low;
  return avalanche(low) + avalanche(high);
}

}  // namespace

uint64_t ThetaSketch::hash(std::string_view bytes) { return murmur3_64(bytes, kSeed) >> 1; }

void ThetaSketch::add(uint64_t hash) {
  if (hash >= theta_ || hash == 0 || std::exchange(recent_[hash % recent_.size()], hash) == hash)
    return;
  hashes_.push_back(hash);
  if (hashes_.size() == 4 * kKeptHashes) settle();
}

void ThetaSketch::settle() {
  std::ranges::sort(hashes_);
  hashes_.erase(std::unique(hashes_.begin(), hashes_.end()), hashes_.end());
  if (hashes_.size() <= kKeptHashes) return;
  theta_ = hashes_[kKeptHashes];
  hashes_.resize(kKeptHashes);
}

int64_t ThetaSketch::estimate() {
  settle();
  return std::llround(static_cast<double>(hashes_.size()) * (0x1p63 / static_cast<double>(theta_)));
}

std::string ThetaSketch::serialize() {
  enum Flag { kReadOnly = 2, kEmpty = 4, kCompact = 8, kOrdered = 16 };
  constexpr char kVersion = 3;
  constexpr char kCompactFamily = 3;
  settle();
  const char header_words = hashes_.empty() ? 1 : theta_ == INT64_MAX ? 2 : 3;
  const char flags = kReadOnly | kCompact | kOrdered | (hashes_.empty() ? kEmpty : 0);
  std::string out{header_words, kVersion, kCompactFamily, 0, 0, flags};
  std::string seed;
  append_little_endian(seed, kSeed);
  append_little_endian(out, static_cast<uint16_t>(murmur3_64(seed, 0)));
  if (header_words > 1) {
    append_little_endian(out, static_cast<uint32_t>(hashes_.size()));
    append_little_endian(out, 1.0F);  // The share of values that was sampled.
  }
  if (header_words > 2) append_little_endian(out, theta_);
  for (const uint64_t kept : hashes_) append_little_endian(out, kept);
  return out;
}

}  // namespace nunatak
