#include "rows/formats/parquet/snappy_pages.h"

#include <algorithm>
#include <array>
#include <utility>

#include "kernel/base/bytes.h"

namespace nunatak {
namespace {

enum Kind { kLiteral, kNearCopy, kCopy, kFarCopy };

constexpr size_t kLongestShort = 60;  // A longer literal has its length in the next bytes.

struct Element {
  uint8_t length;
  uint16_t offset;  // What the tag holds of it.
};

constexpr auto kElements = [] {
  std::array<Element, 256> all{};
  for (unsigned tag = 0; tag < all.size(); ++tag) {
    all[tag] = (tag & 3) == kNearCopy ? Element{static_cast<uint8_t>(4 + (tag >> 2 & 7)),
                                                static_cast<uint16_t>(tag >> 5 << 8)}
                                      : Element{static_cast<uint8_t>(1 + (tag >> 2)), 0};
  }
  return all;
}();

// The two may overlap.
void copy_block(const char* from, char* to) {
  using Half = char __attribute__((vector_size(16)));
  const auto first = load_little_endian<Half>(from);
  const auto second = load_little_endian<Half>(from + sizeof first);
  std::memcpy(to, &first, sizeof first);
  std::memcpy(to + sizeof first, &second, sizeof second);
}

struct Inflation {
  // The usual elements, far from both ends, with no branch on their kind.
  void take_usual() {
    constexpr size_t kBlock = 32;
    constexpr ptrdiff_t kMargin = 2 * kBlock + 4;
    const char* from = in;
    char* to = out;
    for (const char *const last_in = in_end, *const last_out = out_end,
                           *const first_out = out_begin;
         last_in - from > kMargin && last_out - to > kMargin;) {
      const size_t tag = static_cast<uint8_t>(*from);
      const size_t kind = tag & 3;
      const size_t length = kElements[tag].length;
      const size_t offset = kElements[tag].offset + (load_little_endian<uint16_t>(from + 1) &
                                                     (0xFFFF'00FF'0000ULL >> 16 * kind));
      const size_t copies = 0 - size_t{kind != kLiteral};  // A mask.
      const bool is_unusual = (kind == kFarCopy) | (length > kLongestShort) |
                              (offset < (length & copies)) |
                              (offset > static_cast<size_t>(to - first_out));
      if (is_unusual) [[unlikely]] {
        break;
      }
      const char* const source = __builtin_unpredictable(kind == kLiteral) ? from + 1 : to - offset;
      copy_block(source, to);
      if (length > kBlock) copy_block(source + kBlock, to + kBlock);
      to += length;
      from += __builtin_unpredictable(kind == kLiteral) ? (tag >> 2) + 2 : kind + 1;
    }
    in = from;
    out = to;
  }

  bool take_number(size_t bytes, size_t& number) {
    if (bytes > static_cast<size_t>(in_end - in)) return false;
    number = 0;
    for (size_t i = 0; i < bytes; ++i) number |= size_t{static_cast<uint8_t>(*in++)} << 8 * i;
    return true;
  }

  bool take_any() {
    const auto tag = static_cast<uint8_t>(*in++);
    const size_t kind = tag & 3;
    size_t length = kElements[tag].length;
    const auto room = static_cast<size_t>(out_end - out);
    if (kind == kLiteral) {
      if (length > kLongestShort) {
        if (!take_number(length - kLongestShort, length)) return false;
        ++length;
      }
      if (length > room || length > static_cast<size_t>(in_end - in)) return false;
      std::memcpy(std::exchange(out, out + length), std::exchange(in, in + length), length);
      return true;
    }
    size_t offset = 0;
    if (!take_number(kind == kFarCopy ? 4 : kind, offset)) return false;
    offset += kElements[tag].offset;
    if (length > room || offset == 0 || offset > static_cast<size_t>(out - out_begin)) return false;
    // A copy may repeat its own bytes, and each round doubles how many there are.
    for (const char* const source = out - offset; length > 0;) {
      const size_t count = std::min<size_t>(length, out - source);
      std::memcpy(std::exchange(out, out + count), source, count);
      length -= count;
    }
    return true;
  }

  const char* in;
  const char* in_end;
  char* out_begin;
  char* out_end;
  char* out = out_begin;
};

}  // namespace

bool inflate_snappy(std::string_view page, std::span<char> out) {
  Inflation state{page.data(), page.data() + page.size(), out.data(), out.data() + out.size()};
  const auto size = read_varint([&] { return state.in < state.in_end ? *state.in++ : '\xFF'; });
  if (size != out.size()) return false;
  while (state.in < state.in_end) {
    state.take_usual();
    if (!state.take_any()) return false;
  }
  return state.out == state.out_end;
}

}  // namespace nunatak
