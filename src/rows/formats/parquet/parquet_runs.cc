#include "rows/formats/parquet/parquet_runs.h"

#include <array>
#include <utility>

#include "kernel/base/bytes.h"
#include "kernel/base/error.h"

namespace nunatak {
namespace {

constexpr size_t kGroup = 8;  // Numbers are packed this many at a time.

// A last group that is not full is filled with zeros.
void append_packed_run(std::string& out, std::span<const uint32_t> numbers, int width) {
  if (numbers.empty()) return;
  const size_t groups = (numbers.size() + kGroup - 1) / kGroup;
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

// With the width a constant, each number of a group is one load, one shift and one mask.
template <size_t kWidth>
void unpack_groups(const char* packed, size_t groups, uint32_t* out) {
  for (; groups > 0; --groups, packed += kWidth, out += kGroup) {
#pragma unroll
    for (size_t i = 0; i < kGroup; ++i) {
      out[i] = load_little_endian<uint64_t>(packed + i * kWidth / 8) >> i * kWidth % 8 &
               ((uint64_t{1} << kWidth) - 1);
    }
  }
}

constexpr auto kUnpackers = []<size_t... kWidths>(std::index_sequence<kWidths...>) {
  return std::array{&unpack_groups<kWidths>...};
}(std::make_index_sequence<33>());

}  // namespace

void fail_cut_short() { fail(kCorrupt, "a page has fewer values than its header says"); }

RunDecoder::RunDecoder(std::string_view bytes, int bit_width) : rest_(bytes), width_(bit_width) {
  if (width_ > 32) fail(kCorrupt, "a page has numbers of {} bits", width_);
}

void RunDecoder::start_run() {
  const std::optional<uint64_t> header = read_varint([&] {
    if (rest_.empty()) fail_cut_short();
    return std::exchange(rest_, rest_.substr(1))[0];
  });
  if (!header || *header > UINT32_MAX) fail(kCorrupt, "a page has a run that is too long");
  left_ = *header >> 1;
  packed_ = (*header & 1) != 0 ? rest_.data() : nullptr;
  if (packed_ != nullptr) {
    // Some writers leave out what pads the last run.
    const size_t size = std::min<uint64_t>(left_ * width_, rest_.size());
    left_ = width_ == 0 ? left_ * kGroup : size * 8 / width_;
    bit_ = 0;
    rest_.remove_prefix(size);
    return;
  }
  const size_t size = (width_ + 7) / 8;
  if (size > rest_.size()) fail_cut_short();
  repeated_ = 0;
  std::memcpy(&repeated_, rest_.data(), size);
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
    } else if (bit_ % 8 == 0 && part.size() >= kGroup) {
      part = part.first(part.size() / kGroup * kGroup);
      kUnpackers[width_](packed_ + bit_ / 8, part.size() / kGroup, part.data());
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

void append_repeated_run(std::string& out, uint32_t number, size_t count, int bit_width) {
  append_varint(out, count << 1);
  out.append(reinterpret_cast<const char*>(&number), (bit_width + 7) / 8);
}

void append_runs(std::string& out, std::span<const uint32_t> numbers, int bit_width) {
  // As other writers do, which keeps each header to one byte.
  constexpr size_t kMaxPacked = 63 * kGroup;
  const size_t min_repeats = bit_width < 4 ? 4 * kGroup : kGroup;
  for (size_t at = 0; !numbers.empty();) {
    size_t end = at;
    if (at + min_repeats <= numbers.size()) {
      uint32_t differs = 0;
      for (size_t i = 1; i < kGroup; ++i) differs |= numbers[at + i] ^ numbers[at];
      while (differs == 0 && end < numbers.size() && numbers[end] == numbers[at]) ++end;
    }
    if (end - at >= min_repeats) {
      append_packed_run(out, numbers.first(at), bit_width);
      append_repeated_run(out, numbers[at], end - at, bit_width);
    } else {
      at = end = std::min(at + kGroup, numbers.size());
      if (at < kMaxPacked && at < numbers.size()) continue;
      append_packed_run(out, numbers.first(at), bit_width);
    }
    numbers = numbers.subspan(end);
    at = 0;
  }
}

}  // namespace nunatak
