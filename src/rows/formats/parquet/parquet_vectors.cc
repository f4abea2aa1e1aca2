#include "rows/formats/parquet/parquet_vectors.h"

#include <algorithm>
#include <array>
#include <utility>

#include "kernel/base/bytes.h"

#ifdef __x86_64__
#include <immintrin.h>
#endif

namespace nunatak {
namespace {

// With the width a constant, each number of a group is one load, one shift and one mask.
template <size_t kWidth>
void unpack_one_by_one(const char* packed, size_t groups, uint32_t* out) {
  for (; groups > 0; --groups, packed += kWidth, out += kPackedGroup) {
#pragma unroll
    for (size_t i = 0; i < kPackedGroup; ++i) {
      out[i] = load_little_endian<uint64_t>(packed + i * kWidth / 8) >> i * kWidth % 8 &
               ((uint64_t{1} << kWidth) - 1);
    }
  }
}

constexpr auto kUnpackers = []<size_t... kWidths>(std::index_sequence<kWidths...>) {
  return std::array{&unpack_one_by_one<kWidths>...};
}(std::make_index_sequence<33>());

[[gnu::always_inline]] inline uint32_t greatest_in_loop(std::span<const uint32_t> numbers) {
  uint32_t greatest = 0;
  for (const uint32_t number : numbers) greatest = std::max(greatest, number);
  return greatest;
}

// The rows from `end` back to `begin`. Nulls come in no pattern that a branch could learn.
template <typename Cell>
void spread_one_by_one(void* first, int& count, const uint8_t* bits, int begin, int end) {
  auto* const cells = static_cast<char*>(first);
  int left = count;
  for (size_t row = end; row-- > static_cast<size_t>(begin);) {
    const unsigned is_set = bits[row / 8] >> row % 8 & 1;
    left -= static_cast<int>(is_set);
    const Cell cell = load_little_endian<Cell>(cells + left * sizeof(Cell)) & (Cell{0} - is_set);
    std::memcpy(cells + row * sizeof(Cell), &cell, sizeof cell);
  }
  count = left;
}

bool allows_vectors = true;

#ifdef __x86_64__
// NOLINTBEGIN(portability-simd-intrinsics)

bool has_avx2() { return allows_vectors && __builtin_cpu_supports("avx2"); }

constexpr int kMaxVectorWidth = 25;  // With a shift of up to 7 bits, a number lies in 4 bytes.

// Each half of a vector takes four numbers, from 16 bytes of its own.
struct Unpacking {
  std::array<uint8_t, 32> bytes;
  std::array<uint32_t, 8> shifts;
};

constexpr auto kUnpackings = [] {
  std::array<Unpacking, kMaxVectorWidth + 1> all{};
  for (size_t width = 0; width < all.size(); ++width) {
    for (size_t i = 0; i < kPackedGroup; ++i) {
      const size_t bit = i * width - (i < 4 ? 0 : width / 2 * 8);
      all[width].shifts[i] = bit % 8;
      for (size_t k = 0; k < 4; ++k) all[width].bytes[4 * i + k] = bit / 8 + k;
    }
  }
  return all;
}();

[[gnu::target("avx2")]] __m256i load(const void* from) {
  return _mm256_loadu_si256(static_cast<const __m256i*>(from));
}

[[gnu::target("avx2")]] void unpack_avx2(const char* packed, int width, size_t groups,
                                         uint32_t* out) {
  const __m256i bytes = load(kUnpackings[width].bytes.data());
  const __m256i shifts = load(kUnpackings[width].shifts.data());
  const __m256i mask = _mm256_set1_epi32((1 << width) - 1);
  for (; groups > 0; --groups, packed += width, out += kPackedGroup) {
    const __m256i halves = _mm256_loadu2_m128i(reinterpret_cast<const __m128i*>(packed + width / 2),
                                               reinterpret_cast<const __m128i*>(packed));
    const __m256i numbers = _mm256_srlv_epi32(_mm256_shuffle_epi8(halves, bytes), shifts);
    _mm256_storeu_si256(reinterpret_cast<__m256i*>(out), _mm256_and_si256(numbers, mask));
  }
}

[[gnu::target("avx2")]] uint32_t greatest_avx2(std::span<const uint32_t> numbers) {
  return greatest_in_loop(numbers);
}

// For each pattern of bits, the lane that each lane of 32 bits comes from; -1 for a null.
template <size_t kCellLanes>
constexpr auto kSources = [] {
  std::array<std::array<int8_t, 8>, size_t{1} << 8 / kCellLanes> all{};
  for (size_t pattern = 0; pattern < all.size(); ++pattern) {
    for (int lane = 0, next = 0; lane < 8; ++lane)
      all[pattern][lane] = static_cast<int8_t>((pattern >> lane / kCellLanes & 1) ? next++ : -1);
  }
  return all;
}();

// No load reaches past the rows that its step then writes.
template <size_t kCellLanes>
[[gnu::target("avx2,popcnt")]] void spread_avx2(void* first, size_t count, const uint8_t* bits,
                                                size_t rows) {
  constexpr size_t kStep = 8 / kCellLanes;
  auto* const lanes = static_cast<uint32_t*>(first);
  while (rows > 0) {
    rows -= kStep;
    const unsigned pattern = bits[rows / 8] >> rows % 8 & ((1U << kStep) - 1);
    count -= std::popcount(pattern);
    const __m256i sources = _mm256_cvtepi8_epi32(
        _mm_loadl_epi64(reinterpret_cast<const __m128i*>(kSources<kCellLanes>[pattern].data())));
    const __m256i moved = _mm256_permutevar8x32_epi32(load(lanes + count * kCellLanes), sources);
    _mm256_storeu_si256(reinterpret_cast<__m256i*>(lanes + rows * kCellLanes),
                        _mm256_andnot_si256(_mm256_srai_epi32(sources, 31), moved));
  }
}

// NOLINTEND(portability-simd-intrinsics)
#endif

template <typename Cell>
void spread(void* first, int count, const uint8_t* bits, int rows) {
#ifdef __x86_64__
  if constexpr (sizeof(Cell) >= 4) {
    if (has_avx2()) {
      spread_one_by_one<Cell>(first, count, bits, rows / 8 * 8, rows);
      return spread_avx2<sizeof(Cell) / 4>(first, count, bits, rows - rows % 8);
    }
  }
#endif
  spread_one_by_one<Cell>(first, count, bits, 0, rows);
}

}  // namespace

void unpack_groups(const char* packed, int bit_width, size_t groups, uint32_t* out) {
#ifdef __x86_64__
  if (bit_width <= kMaxVectorWidth && has_avx2())
    return unpack_avx2(packed, bit_width, groups, out);
#endif
  kUnpackers[bit_width](packed, groups, out);
}

uint32_t greatest_of(std::span<const uint32_t> numbers) {
#ifdef __x86_64__
  if (has_avx2()) return greatest_avx2(numbers);
#endif
  return greatest_in_loop(numbers);
}

void spread_cells(void* first, size_t cell_bytes, int count, const uint8_t* bits, int rows) {
  switch (cell_bytes) {
    case 1: return spread<uint8_t>(first, count, bits, rows);
    case 4: return spread<uint32_t>(first, count, bits, rows);
    case 8: return spread<uint64_t>(first, count, bits, rows);
    default: return spread<__uint128_t>(first, count, bits, rows);
  }
}

void allow_vector_instructions(bool allows) { allows_vectors = allows; }

}  // namespace nunatak
