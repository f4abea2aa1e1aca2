#include "kernel/avro/deflate_checksum.h"

#include "kernel/base/bytes.h"

namespace nunatak::avro {
namespace {

using namespace std::string_view_literals;

constexpr size_t kBlocks = 7;
constexpr int kHeaderBits = 3;  // All 0: a stored block, and not the last.
constexpr int kSpareBits = 5;
constexpr std::string_view kNoBytes = "\0\0\xff\xff"sv;  // The length, and its complement.
constexpr size_t kBlockBytes = 1 + kNoBytes.size();
constexpr uint64_t kMark = 0b101;

// The first release put this and the checksum after the stream.
constexpr std::string_view kTrailerMark = "\0crc32:\xff"sv;

}  // namespace

std::string checksum_blocks(uint32_t crc) {
  std::string blocks;
  for (uint64_t bits = kMark << 32 | crc; blocks.size() < kBlocks * kBlockBytes;
       bits >>= kSpareBits)
    (blocks += static_cast<char>(bits << kHeaderBits)) += kNoBytes;
  return blocks;
}

std::optional<uint32_t> checksum_in(std::string_view deflated) {
  if (deflated.size() >= 4 && deflated.substr(0, deflated.size() - 4).ends_with(kTrailerMark))
    return static_cast<uint32_t>(from_big_endian(deflated.substr(deflated.size() - 4)));
  if (deflated.size() < kBlocks * kBlockBytes) return std::nullopt;
  uint64_t bits = 0;
  for (size_t i = 0; i < kBlocks; ++i)
    bits |= uint64_t{static_cast<uint8_t>(deflated[i * kBlockBytes])} >> kHeaderBits
                                                                             << (i * kSpareBits);
  const auto crc = static_cast<uint32_t>(bits);
  return deflated.starts_with(checksum_blocks(crc)) ? std::optional(crc) : std::nullopt;
}

}  // namespace nunatak::avro
