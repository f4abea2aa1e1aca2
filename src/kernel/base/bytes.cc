#include "kernel/base/bytes.h"

#include <libdeflate.h>

#include "kernel/base/error.h"
#include "kernel/base/text.h"

namespace nunatak {

std::string to_big_endian(Int128 value, int width) {
  if (width == 0) {
    width = 1;
    for (Int128 rest = value >> 7; rest != 0 && rest != -1; rest >>= 8) ++width;
  }
  std::string bytes(width, '\0');
  for (int i = width - 1; i >= 0; --i, value >>= 8) bytes[i] = static_cast<char>(value);
  return bytes;
}

Int128 from_big_endian(std::string_view bytes) {
  if (bytes.empty()) fail(kCorrupt, "a decimal has no bytes");
  Int128 value = (bytes[0] & 0x80) != 0 ? -1 : 0;
  for (const uint8_t byte : bytes) {
    if (value >> 119 != 0 && value >> 119 != -1) fail(kCorrupt, "a decimal has over 38 digits");
    value = value << 8 | byte;
  }
  return value;
}

uint32_t murmur3(std::string_view bytes) {
  const auto scramble = [](uint32_t word) {
    return std::rotl(word * 0xCC9E2D51U, 15) * 0x1B873593U;
  };
  uint32_t hash = 0;
  size_t at = 0;
  for (; at + 4 <= bytes.size(); at += 4) {
    hash = std::rotl(hash ^ scramble(load_little_endian<uint32_t>(&bytes[at])), 13);
    hash = hash * 5 + 0xE6546B64U;
  }
  uint32_t tail = 0;
  for (size_t i = bytes.size(); i > at; --i) tail = tail << 8 | static_cast<uint8_t>(bytes[i - 1]);
  hash ^= scramble(tail) ^ static_cast<uint32_t>(bytes.size());
  hash = (hash ^ hash >> 16) * 0x85EBCA6BU;
  hash = (hash ^ hash >> 13) * 0xC2B2AE35U;
  return hash ^ hash >> 16;
}

uint32_t crc32(std::string_view bytes) { return libdeflate_crc32(0, bytes.data(), bytes.size()); }

std::string format_uuid(std::string_view sixteen_bytes) {
  std::string text = to_lower(to_hex(sixteen_bytes));
  for (const size_t at : {8, 13, 18, 23}) {
    if (at < text.size()) text.insert(at, 1, '-');
  }
  return text;
}

std::string make_uuid(int version, std::string sixteen_bytes) {
  sixteen_bytes[6] = static_cast<char>((sixteen_bytes[6] & 0x0F) | version << 4);
  sixteen_bytes[8] = static_cast<char>((sixteen_bytes[8] & 0x3F) | 0x80);
  return format_uuid(sixteen_bytes);
}

}  // namespace nunatak
