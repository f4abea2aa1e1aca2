// Numbers, dates, booleans and nulls as people write them. Each function judges one value, without
// spaces around it, and gives it back as ISO 8601 or JSON would have it.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>

#include "nunatak/schema.h"

namespace nunatak {

// What a text means under each of two conventions: a decimal point or a comma, and the day first
// or the month. A reading is empty where the convention has none.
struct Spelled {
  explicit operator bool() const { return !readings[0].empty() || !readings[1].empty(); }
  bool is_neutral() const { return readings[0] == readings[1]; }
  bool is_ambiguous() const {
    return !readings[0].empty() && !readings[1].empty() && !is_neutral();
  }

  std::array<std::string, 2> readings;
  bool is_weak = false;  // Codes look like this too, as in "555 010 200" and "(12)".
};

// Removes the digits that `text` begins with, and gives them.
std::string_view take_digits(std::string_view& text);

Spelled spell_number(std::string_view text);
Spelled spell_date(std::string_view text);  // Also timestamps, and times with AM or PM.
std::optional<bool> spell_boolean(std::string_view text);
bool is_null_word(std::string_view text);

// Throws kInvalidArgument for a format that date_in_format cannot follow.
void check_date_format(std::string_view format);
bool is_epoch_format(std::string_view format);  // It reads a number as days or seconds.

// `type` is null while it is being guessed.
std::optional<std::string> date_in_format(std::string_view format, std::string_view text,
                                          const Type* type);

// What would have this text read as a date or a number, if it looks like one. Else empty.
std::string_view spelling_advice(std::string_view text);

}  // namespace nunatak
