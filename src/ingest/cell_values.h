// One value of a text file, read as its column's type. Each function throws kInvalidArgument,
// saying why, rather than change the value.
#pragma once

#include "base/json.h"
#include "ingest/type_guess.h"

namespace nunatak {

// What text is read as.
struct Target {
  Fields fields;
  // The types come from a sample, so a value that would have changed the guess must be refused.
  bool is_guess = false;
};

// A nested value is JSON. Blank text is null, except as a string or as bytes.
Value value_from_text(const Field& field, std::string_view text, bool is_guess);
// A value for each field. Absent keys take the field's write default.
Value::List values_from_object(const Fields& fields, const Json& object, bool is_guess);

[[noreturn]] void fail_as_missing();

}  // namespace nunatak
