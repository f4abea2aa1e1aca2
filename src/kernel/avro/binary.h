// Avro's binary encoding of single values.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "kernel/base/bytes.h"

namespace nunatak::avro {

[[noreturn]] void fail_damaged(const char* problem);

// A cursor over bytes that it does not own. Never reads past their end: throws kCorrupt.
class Decoder {
 public:
  Decoder() = default;
  explicit Decoder(std::string_view bytes) : at_(bytes.data()), end_(at_ + bytes.size()) {}

  const char* position() const { return at_; }
  size_t remaining() const { return end_ - at_; }

  int64_t read_long() {
    if (at_ == end_ || (*at_ & 0x80) != 0) return read_several_bytes();
    const int64_t bits = static_cast<uint8_t>(*at_++);
    return bits >> 1 ^ -(bits & 1);
  }

  int read_int() {
    const int64_t value = read_long();
    if (value != static_cast<int>(value)) fail_damaged("an int has over 32 bits");
    return static_cast<int>(value);
  }

  // Steps over `count` ints or longs without decoding them, eight bytes at a time.
  void skip_longs(int64_t count) {
    for (; remaining() >= 8; at_ += 8) {
      const uint64_t last_bytes = ~load_little_endian<uint64_t>(at_) >> 7 & 0x0101010101010101;
      const auto ending_here = static_cast<int64_t>(last_bytes * 0x0101010101010101 >> 56);
      if (ending_here >= count) break;
      count -= ending_here;
    }
    for (; count > 0; count -= (*at_++ & 0x80) == 0) {
      if (at_ == end_) fail_damaged("it ends inside a number");
    }
  }

  std::string_view read_fixed(int64_t size) {
    if (static_cast<uint64_t>(size) > remaining()) fail_damaged("it ends inside a value");
    at_ += size;
    return {at_ - size, static_cast<size_t>(size)};
  }
  std::string_view read_bytes() { return read_fixed(read_long()); }
  bool read_boolean() { return read_fixed(1)[0] != 0; }
  float read_float() { return load_little_endian<float>(read_fixed(4).data()); }
  double read_double() { return load_little_endian<double>(read_fixed(8).data()); }

  // The number of items in the next run of an array or map; 0 at its end.
  int64_t read_item_count() {
    const int64_t signed_count = read_long();
    if (signed_count < 0) read_long();  // The run's size in bytes.
    const uint64_t count = signed_count < 0 ? -static_cast<uint64_t>(signed_count) : signed_count;
    if (count > remaining()) fail_damaged("an array has more items than bytes");
    return static_cast<int64_t>(count);
  }

  template <typename ReadItem>
  void read_items(ReadItem&& read_item) {
    while (int64_t count = read_item_count()) {
      while (count-- > 0) read_item();
    }
  }

 private:
  [[gnu::noinline]] int64_t read_several_bytes() {
    const std::optional<uint64_t> bits = read_varint([&] {
      if (at_ == end_) fail_damaged("it ends inside a number");
      return *at_++;
    });
    if (!bits) fail_damaged("a number has over 64 bits");
    return static_cast<int64_t>(*bits >> 1 ^ -(*bits & 1));
  }

  const char* at_ = nullptr;
  const char* end_ = nullptr;
};

inline void write_long(std::string& out, int64_t value) {
  append_varint(out, static_cast<uint64_t>(value) << 1 ^ static_cast<uint64_t>(value >> 63));
}

inline void write_bytes(std::string& out, std::string_view bytes) {
  write_long(out, std::ssize(bytes));
  out += bytes;
}

}  // namespace nunatak::avro
