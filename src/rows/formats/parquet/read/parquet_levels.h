// The levels of a page, which say which values are null and where lists begin.
#pragma once

#include <parquet/column_reader.h>

#include "rows/formats/parquet/parquet_runs.h"
#include "rows/formats/parquet/read/parquet_flat_values.h"

namespace nunatak {

class Levels {
 public:
  enum class Kind { kRepetition, kDefinition };

  Levels(Kind kind, int max_level) : kind_(kind), max_level_(max_level) {}

  // Takes the levels off the front of the page's body, where those of repetition come first.
  void start_page(const PageHeader& header, std::string_view& body);
  // Whether all of the page's are the highest.
  bool are_all_highest() const { return are_all_highest_; }
  // At most FlatValues::kMaxValuesAtOnce.
  std::span<const uint32_t> next(int count);
  // The same, where the highest is 1 and not all are.
  void next_bits(int count, Presence& presence);

 private:
  Kind kind_;
  uint32_t max_level_;
  bool are_all_highest_ = true;
  RunDecoder runs_;
  std::unique_ptr<parquet::LevelDecoder> legacy_;
  std::array<uint32_t, FlatValues::kMaxValuesAtOnce> space_;
};

// Sets `count` bits from bit `first` on, each from a flag of 0 or 1.
template <typename Flag>
void write_bits(const Flag* flags, int64_t count, uint8_t* bits, int64_t first) {
  const Flag* const end = flags + count;
  const auto write_one = [&] { arrow::bit_util::SetBitTo(bits, first++, *flags++); };
  while (flags < end && first % 8 != 0) write_one();
  for (; end - flags >= 8; flags += 8, first += 8) {
    unsigned byte = 0;
    for (int i = 0; i < 8; ++i) byte |= flags[i] << i;
    bits[first / 8] = byte;
  }
  while (flags < end) write_one();
}

}  // namespace nunatak
