// What a number in a workbook stands for, which only its cell's format tells.
#pragma once

#include <string>
#include <string_view>

namespace nunatak {

struct CellFormat {
  enum class Kind { kNumber, kDate, kTimestamp, kTime, kDuration };

  static CellFormat built_in(int id);
  static CellFormat of_code(std::string_view code);  // Such as "dd.mm.yyyy" or "00000".

  // ISO 8601 for a date or a time, and seconds for a duration.
  std::string text_of(double number, bool counts_from_1904) const;

  Kind kind = Kind::kNumber;
  size_t min_digits = 0;  // Of a code, such as a postcode, that is shown with zeros before it.
};

}  // namespace nunatak
