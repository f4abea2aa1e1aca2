// The loops of decoding that gain most from vector instructions. They use AVX2 where the machine
// has it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace nunatak {

inline constexpr size_t kPackedGroup = 8;   // Numbers are packed this many at a time.
inline constexpr size_t kUnpackSlack = 32;  // This many bytes past the input must be readable.

void unpack_groups(const char* packed, int bit_width, size_t groups, uint32_t* out);

uint32_t greatest_of(std::span<const uint32_t> numbers);

// Moves the `count` cells at `first` to those of `rows` whose bit is set, and zeroes the others.
// A cell has 1, 4, 8 or 16 bytes.
void spread_cells(void* first, size_t cell_bytes, int count, const uint8_t* bits, int rows);

// So that tests can compare the two. It is not for use beside other threads.
void allow_vector_instructions(bool allows);

}  // namespace nunatak
