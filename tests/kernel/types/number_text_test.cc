// Our own digits are those of the standard library.

#include "kernel/types/number_text.h"

#include <gtest/gtest.h>

#include <cmath>
#include <format>
#include <random>

#include "kernel/types/values.h"

namespace nunatak {
namespace {

template <typename Write>
std::string written(Write write) {
  std::vector<char> text(kMaxNumberText);
  return {text.data(), write(text.data())};
}

TEST(NumberText, IntegersAndDecimals) {
  std::mt19937_64 random(1);  // NOLINT(bugprone-random-generator-seed)
  for (int i = 0; i < 20'000; ++i) {
    const Int128 size = i < 78 ? power_of_ten(i / 2) - i % 2
                               : (Int128{random() >> 1} << 64 | random()) >> random() % 127;
    const Int128 number = i % 3 == 0 ? -size : size;
    const auto narrow = i == 100 ? INT64_MIN : static_cast<int64_t>(number);
    ASSERT_EQ(written([&](char* out) { return write_integer(out, narrow); }),
              std::to_string(narrow));
    const int scale = static_cast<int>(random() % 39);
    std::string expected = std::format("{:0{}}", size, scale + 1);
    if (scale > 0) expected.insert(expected.size() - scale, ".");
    ASSERT_EQ(written([&](char* out) { return write_decimal(out, number, scale); }),
              (number < 0 ? "-" : "") + expected);
  }
}

TEST(NumberText, DoublesAreAsShortAsTheyCanBe) {
  std::mt19937_64 random(2);  // NOLINT(bugprone-random-generator-seed)
  for (int i = 0; i < 50'000; ++i) {
    double value = static_cast<double>(random() >> (11 + random() % 53)) /
                   static_cast<double>(power_of_ten(static_cast<int>(random() % 10)));
    if (value < 2e-4) continue;
    if (i % 5 == 0) value = -std::nextafter(value, i % 2 == 0 ? 0 : 1e20);
    const std::string shortest = written([&](char* out) {
      return std::to_chars(out, out + kMaxNumberText, value, std::chars_format::fixed).ptr;
    });
    ASSERT_EQ(written([&](char* out) { return write_real(out, value); }),
              shortest + (value == std::trunc(value) ? ".0" : ""));
  }
}

}  // namespace
}  // namespace nunatak
