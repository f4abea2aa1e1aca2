// Values as text: in files that users load, in predicates, in output and in the spec's JSON.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "kernel/base/json.h"
#include "kernel/types/calendar.h"
#include "nunatak/schema.h"

namespace nunatak {

// A number counted in some unit: the greatest count that is not above it.
struct Rounded {
  Int128 floor = 0;  // Held at ±10^38 for anything larger.
  bool exact = true;
};

// Reads "-12.5" or "1e3" in units of 10^-scale.
std::optional<Rounded> parse_scaled(std::string_view text, int scale);
// In the unit of a date, time or timestamp type.
Rounded to_ticks(const Moment& moment, const Type& type);
// The least and greatest count that an integer, decimal or time type holds.
std::pair<Int128, Int128> range_of(const Type& type);

std::optional<double> parse_real(const Type& type, std::string_view text);
// For any type that Value holds as an int64_t or an Int128. Text that would be rounded is refused.
std::optional<Int128> parse_count(const Type& type, std::string_view text);
// For any primitive type. Binary and fixed are hexadecimal, as format_value writes them.
std::optional<Value> parse_value(const Type& type, std::string_view text);

// Null is empty, and nested values are JSON.
std::string format_value(const Type& type, const Value& value);
// JSON for people: structs and maps are objects, and numbers are numbers wherever JSON has them.
void write_readable_json(JsonWriter& out, const Type& type, const Value& value);
// The spec's single-value JSON.
void write_spec_json(JsonWriter& out, const Type& type, const Value& value);
Value read_spec_json(const Type& type, const Json& json);

}  // namespace nunatak
