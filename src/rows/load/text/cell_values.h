// One value of a text file, read as its column's type. Each function throws kInvalidArgument,
// saying why, rather than change the value.
#pragma once

#include "kernel/base/error.h"
#include "kernel/base/json.h"
#include "rows/load/infer/type_guess.h"

namespace nunatak {

// A nested value is JSON. Blank text and words such as NULL are null, except as a string or as
// bytes. If the type `is_guess`, a value that would have changed the guess is refused.
Value value_from_text(const Field& field, std::string_view text, bool is_guess,
                      ColumnSpelling& spelling);
// Also true of a value that is only in doubt, which no other type would settle.
bool fits_as_written(const Type& type, std::string_view text, Written written,
                     ColumnSpelling& spelling);

Value value_from_json(const Field& field, const Json& json, bool is_guess, FileSpelling& spelling);
// The same, for a string or a token in a field that is neither nested nor a variant.
Value value_from_scalar(const Field& field, std::string_view text, Written written, bool is_guess,
                        ColumnSpelling& spelling);
// A value for each field. Absent keys take the field's write default.
Value::List values_from_object(const Fields& fields, const Json& object, bool is_guess,
                               FileSpelling& spelling);

[[noreturn]] void fail_as_missing();
// Else the failure is the machine's or the file's, and leaving the row out would not help.
inline bool is_about_the_row(const Error& error) {
  return error.code() == kInvalidArgument || error.code() == kCorrupt;
}

}  // namespace nunatak
