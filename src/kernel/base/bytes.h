#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <optional>
#include <string>
#include <string_view>

#include "nunatak/value.h"

namespace nunatak {

static_assert(std::endian::native == std::endian::little);

template <typename T>
T load_little_endian(const void* from) {
  T value;
  std::memcpy(&value, from, sizeof value);
  return value;
}

template <typename T>
void append_little_endian(std::string& out, T value) {
  out.append(reinterpret_cast<const char*>(&value), sizeof value);
}

// Seven bits to a byte, lowest first, as in Avro, Parquet and Thrift.
inline void append_varint(std::string& out, uint64_t number) {
  for (; number >= 0x80; number >>= 7) out += static_cast<char>(number | 0x80);
  out += static_cast<char>(number);
}

// The reverse, from the bytes that `next_byte` gives. Empty if the number has over 64 bits.
template <typename NextByte>
std::optional<uint64_t> read_varint(NextByte next_byte) {
  uint64_t number = 0;
  for (int shift = 0; shift < 64; shift += 7) {
    const auto byte = static_cast<uint8_t>(next_byte());
    number |= uint64_t{byte & 0x7FU} << shift;
    if (byte < 0x80) return number;
  }
  return std::nullopt;
}

inline constexpr int64_t kCopySlack = 32;

// Copying a fixed number of bytes takes no call, and no branch that lengths could mislead.
// `out` must have room for kCopySlack bytes, and `has_slack` says whether that many can be read.
inline void copy_string(std::string_view value, bool has_slack, char* out) {
  if (has_slack && value.size() <= kCopySlack) {
    std::memcpy(out, value.data(), kCopySlack);
  } else {
    value.copy(out, value.size());
  }
}

// Two's complement, in `width` bytes, or in the fewest that hold the value if `width` is 0.
std::string to_big_endian(Int128 value, int width = 0);
// Throws kCorrupt if there are no bytes, or the value needs over 128 bits.
Int128 from_big_endian(std::string_view bytes);

uint32_t murmur3(std::string_view bytes);  // The 32-bit x86 variant, with seed 0.
uint32_t crc32(std::string_view bytes);

std::string format_uuid(std::string_view sixteen_bytes);
// The same, once the bits of the version and the variant are set.
std::string make_uuid(int version, std::string sixteen_bytes);

template <typename T>
constexpr T floor_div(T value, T positive_divisor) {
  return value / positive_divisor - (value % positive_divisor < 0);
}

template <typename T>
constexpr T floor_mod(T value, T positive_divisor) {
  const T remainder = value % positive_divisor;
  return remainder < 0 ? remainder + positive_divisor : remainder;
}

}  // namespace nunatak
