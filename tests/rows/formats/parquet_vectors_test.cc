// Decoding gives the same with vector instructions and without.

#include <arrow/util/bit_util.h>
#include <gtest/gtest.h>

#include <random>

#include "nunatak/error.h"
#include "rows/formats/parquet/parquet_runs.h"

namespace nunatak::test {
namespace {

class Vectors : public testing::TestWithParam<bool> {
 protected:
  void SetUp() override { allow_vector_instructions(GetParam()); }
  void TearDown() override { allow_vector_instructions(true); }

  std::vector<uint32_t> runs_below(uint64_t limit, size_t count) {
    std::vector<uint32_t> numbers;
    while (numbers.size() < count)
      numbers.insert(numbers.end(), random_() % 100 == 0 ? random_() % 150 : 1, random_() % limit);
    numbers.resize(count);
    return numbers;
  }

  std::mt19937_64 random_{1};  // NOLINT(bugprone-random-generator-seed)
};

INSTANTIATE_TEST_SUITE_P(Parquet, Vectors, testing::Bool());

RunDecoder decoder_of(const std::vector<uint32_t>& numbers, int width, std::string& bytes) {
  append_runs(bytes, numbers, width);
  const size_t size = bytes.size();
  return {{bytes.append(RunDecoder::kSlack, '\xFF').data(), size}, width};
}

TEST_P(Vectors, RunsOfEveryWidthComeBack) {
  for (int width = 0; width <= 32; ++width) {
    const std::vector<uint32_t> numbers = runs_below(uint64_t{1} << width, 3000);
    std::string bytes;
    RunDecoder decoder = decoder_of(numbers, width, bytes);
    std::vector<uint32_t> decoded(numbers.size());
    decoder.read(std::span(decoded).first(1001));
    decoder.read(std::span(decoded).subspan(1001));
    EXPECT_EQ(decoded, numbers) << width;
    EXPECT_EQ(greatest_of(decoded), std::ranges::max(numbers));
    EXPECT_THROW(decoder.read(std::span(decoded).first(9)), Error);
  }
}

TEST_P(Vectors, LevelsSpreadCellsToTheirRows) {
  const std::vector<uint32_t> levels = runs_below(2, 100'000);
  std::string bytes;
  RunDecoder decoder = decoder_of(levels, 1, bytes);
  for (size_t first = 0, rows = 0; first + 300 < levels.size(); first += rows) {
    rows = 1 + random_() % 300;
    std::vector<uint8_t> bits(rows / 8 + 9, 0xAA);
    decoder.read_bits(rows, bits.data());
    const size_t width = std::array{1, 4, 8, 16}[random_() % 4];
    std::string cells;
    std::string expected;
    for (size_t row = 0; row < rows; ++row) {
      ASSERT_EQ(arrow::bit_util::GetBit(bits.data(), row), levels[first + row]);
      for (size_t i = 0; i < width; ++i) {
        expected += levels[first + row] != 0 ? static_cast<char>(random_()) : '\0';
        if (levels[first + row] != 0) cells += expected.back();
      }
    }
    const auto count = static_cast<int>(cells.size() / width);
    cells.resize(expected.size(), '?');
    spread_cells(cells.data(), width, count, bits.data(), static_cast<int>(rows));
    ASSERT_EQ(cells, expected);
  }
}

}  // namespace
}  // namespace nunatak::test
