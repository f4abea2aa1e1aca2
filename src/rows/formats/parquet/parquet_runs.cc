#include "rows/formats/parquet/parquet_runs.h"

#include <algorithm>
#include <utility>

#include "kernel/base/bytes.h"
#include "kernel/base/error.h"

namespace nunatak {
namespace {

// A last group that is not full is filled with zeros.
void append_packed_run(std::string& out, std::span<const uint32_t> numbers, int width) {
  if (numbers.empty()) return;
  const size_t groups = (numbers.size() + kPackedGroup - 1) / kPackedGroup;
  append_varint(out, groups << 1 | 1);
  const size_t start = out.size();
  out.resize(start + groups * width + sizeof(uint64_t));
  char* at = &out[start];
  uint64_t bits = 0;
  unsigned held = 0;
  for (const uint32_t number : numbers) {
    bits |= uint64_t{number} << held;
    held += width;
    std::memcpy(at, &bits, sizeof bits);
    at += held / 8;
    bits >>= held & ~7U;
    held %= 8;
  }
  out.resize(start + groups * width);
}

}  // namespace

void fail_cut_short() { fail(kCorrupt, "a page has fewer values than its header says"); }

void fail_level_too_high() { fail(kCorrupt, "a page has a level that its column cannot have"); }

RunDecoder::RunDecoder(std::string_view bytes, int bit_width) : rest_(bytes), width_(bit_width) {
  if (width_ > 32) fail(kCorrupt, "a page has numbers of {} bits", width_);
}

[[gnu::always_inline]] inline void RunDecoder::start_run() {
  const std::optional<uint64_t> header = read_varint([&] {
    if (rest_.empty()) fail_cut_short();
    const char byte = rest_[0];
    rest_.remove_prefix(1);
    return byte;
  });
  if (!header || *header > UINT32_MAX) fail(kCorrupt, "a page has a run that is too long");
  left_ = *header >> 1;
  packed_ = (*header & 1) != 0 ? rest_.data() : nullptr;
  if (packed_ != nullptr) {
    // Some writers leave out what pads the last run.
    const size_t size = std::min<uint64_t>(left_ * width_, rest_.size());
    left_ = size == left_ * width_ ? left_ * kPackedGroup : size * 8 / width_;
    bit_ = 0;
    rest_.remove_prefix(size);
    return;
  }
  const size_t size = (width_ + 7) / 8;
  if (size > rest_.size()) fail_cut_short();
  repeated_ = load_little_endian<uint32_t>(rest_.data()) & ((uint64_t{1} << 8 * size) - 1);
  rest_.remove_prefix(size);
}

bool RunDecoder::starts_with(uint32_t value, size_t count) {
  start_run();
  return packed_ == nullptr && repeated_ == value && left_ >= count;
}

void RunDecoder::read(std::span<uint32_t> out) {
  while (!out.empty()) {
    while (left_ == 0) start_run();
    std::span part = out.first(std::min<uint64_t>(left_, out.size()));
    if (packed_ == nullptr) {
      std::ranges::fill(part, repeated_);
    } else if (bit_ % 8 == 0 && part.size() >= kPackedGroup) {
      part = part.first(part.size() / kPackedGroup * kPackedGroup);
      unpack_groups(packed_ + bit_ / 8, width_, part.size() / kPackedGroup, part.data());
      bit_ += part.size() * width_;
    } else {
      part = part.first(1);
      part[0] = load_little_endian<uint64_t>(packed_ + bit_ / 8) >> bit_ % 8 &
                ((uint64_t{1} << width_) - 1);
      bit_ += width_;
    }
    left_ -= part.size();
    out = out.subspan(part.size());
  }
}

void RunDecoder::read_bits(size_t count, uint8_t* bits) {
  constexpr uint64_t kStep = 56;  // With a shift of up to 7 bits, they lie in one word.
  for (uint64_t at = 0, held = 0; at < count;) {
    while (left_ == 0) start_run();
    if (packed_ == nullptr && repeated_ > 1) fail_level_too_high();
    const uint64_t size = std::min({left_, count - at, kStep});
    const uint64_t word = packed_ == nullptr
                              ? 0 - uint64_t{repeated_}
                              : load_little_endian<uint64_t>(packed_ + bit_ / 8) >> bit_ % 8;
    held |= (word & ((uint64_t{1} << size) - 1)) << at % 8;
    std::memcpy(bits + at / 8, &held, sizeof held);
    held >>= (at % 8 + size) & ~uint64_t{7};
    at += size;
    bit_ += size;
    left_ -= size;
  }
}

void append_repeated_run(std::string& out, uint32_t number, size_t count, int bit_width) {
  append_varint(out, count << 1);
  out.append(reinterpret_cast<const char*>(&number), (bit_width + 7) / 8);
}

void append_runs(std::string& out, std::span<const uint32_t> numbers, int bit_width) {
  // As other writers do, which keeps each header to one byte.
  constexpr size_t kMaxPacked = 63 * kPackedGroup;
  const size_t min_repeats = bit_width < 4 ? 4 * kPackedGroup : kPackedGroup;
  for (size_t at = 0; !numbers.empty();) {
    size_t end = at;
    if (at + min_repeats <= numbers.size()) {
      uint32_t differs = 0;
      for (size_t i = 1; i < kPackedGroup; ++i) differs |= numbers[at + i] ^ numbers[at];
      while (differs == 0 && end < numbers.size() && numbers[end] == numbers[at]) ++end;
    }
    if (end - at >= min_repeats) {
      append_packed_run(out, numbers.first(at), bit_width);
      append_repeated_run(out, numbers[at], end - at, bit_width);
    } else {
      at = end = std::min(at + kPackedGroup, numbers.size());
      if (at < kMaxPacked && at < numbers.size()) continue;
      append_packed_run(out, numbers.first(at), bit_width);
    }
    numbers = numbers.subspan(end);
    at = 0;
  }
}

}  // namespace nunatak
