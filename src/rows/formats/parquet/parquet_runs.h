// Parquet's encoding of small numbers, as runs that are repeated or bit-packed.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "rows/formats/parquet/parquet_vectors.h"

namespace nunatak {

[[noreturn]] void fail_cut_short();  // Of a page.
[[noreturn]] void fail_level_too_high();

class RunDecoder {
 public:
  static constexpr size_t kSlack =
      kUnpackSlack;  // This many bytes past the input must be readable.

  RunDecoder() = default;
  RunDecoder(std::string_view bytes, int bit_width);

  // Throws kCorrupt if the numbers run out.
  void read(std::span<uint32_t> out);
  // The same for a width of 1, as a bitmap. It may write zeros to 8 bytes more.
  void read_bits(size_t count, uint8_t* bits);
  // Whether the first run repeats `value` at least `count` times. Call it before any read.
  bool starts_with(uint32_t value, size_t count);

 private:
  void start_run();

  std::string_view rest_;
  int width_ = 0;
  uint64_t left_ = 0;  // In this run.
  uint32_t repeated_ = 0;
  const char* packed_ = nullptr;  // Null in a repeated run.
  uint64_t bit_ = 0;
};

void append_runs(std::string& out, std::span<const uint32_t> numbers, int bit_width);
void append_repeated_run(std::string& out, uint32_t number, size_t count, int bit_width);

}  // namespace nunatak
