// Whether a value fits a column. Text files, typed files, Arrow, SQL, constants and filters all ask
// here, and docs/values.md shows the same table to users.
#pragma once

#include <string_view>

#include "kernel/types/calendar.h"
#include "nunatak/schema.h"

namespace nunatak {

enum class Fit { kAlways, kByValue, kNever };

// For two types that are not nested, variants or geospatial.
Fit fit_of(const Type& from, const Type& to);

// Throws kInvalidArgument if they never fit.
void require_fit(const Type& from, const Type& to);

enum class Loss { kNone, kLeadingZero, kDigits, kZone, kTimeOfDay, kNanoseconds, kRange };

// What `to` would drop from the value that this text spells. kNone also if it spells none.
Loss loss_in(std::string_view text, const Type& to);
Loss loss_in(const Moment& moment, const Type& to);

// In a comparison a finer value keeps its place between two of the column's, so less is lost.
Loss loss_in_comparison(std::string_view text, const Type& column);

// Such as "'01067' does not fit the type long, which would drop its leading zero".
std::string describe_misfit(std::string_view text, const Type& to, Loss loss);

// These throw kInvalidArgument rather than change a value. Only a fraction is rounded, for a float
// or a double.
Value fit_text(std::string_view text, const Type& to);  // Bytes are hexadecimal.
Value fit_value(const Type& from, const Value& value, const Type& to);

// Whether a float or a double gives back every digit of this number.
bool keeps_digits(const Type& type, std::string_view number);

}  // namespace nunatak
