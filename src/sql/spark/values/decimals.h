// Exact arithmetic, and numbers as Java writes and reads them. An empty result has overflowed.
#pragma once

#include "sql/spark/types/data_type.h"

namespace nunatak::spark {

enum class Rounding { kHalfUp, kHalfEven, kDown, kFloor, kCeiling };

struct Decimal {
  Int128 unscaled = 0;
  int scale = 0;
};

// Rounds to `digits` after the point, which may be negative, and gives that as a value of `to`.
std::optional<Int128> round_decimal(Decimal number, int digits, Rounding rounding,
                                    const DataType& to);
inline std::optional<Int128> rescale(Decimal number, const DataType& to) {
  return round_decimal(number, to.scale, Rounding::kHalfUp, to);
}
// `op` is one of + - * / %. The divisor is not zero.
std::optional<Int128> calculate(char op, Decimal a, Decimal b, const DataType& to,
                                Rounding rounding = Rounding::kHalfUp);

// Also empty for text that is not a number.
std::optional<Int128> parse_decimal(std::string_view text, const DataType& to);
// The type of a literal with these digits.
DataType type_of_decimal(std::string_view text);
// Takes any finite number's text, and gives it without an exponent.
std::string round_text(std::string_view number, int digits, Rounding rounding);
std::string decimal_text(Decimal number);
// As BigDecimal.toString: with an exponent if it is below a millionth.
std::string scientific_text(Decimal number);

// Of a float if `is_float`: the shortest digits that identify it.
std::string floating_text(double number, bool is_float = false);
std::optional<double> parse_floating(std::string_view text, bool is_float = false);

}  // namespace nunatak::spark
