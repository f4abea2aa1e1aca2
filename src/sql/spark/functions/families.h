// The table of Spark's functions, in parts. Each row follows Spark 4 in ANSI mode.
#pragma once

#include "kernel/base/text.h"
#include "sql/spark/binder/function.h"

namespace nunatak::spark {

Functions aggregate_functions();
Functions arithmetic_functions();
Functions array_functions();
Functions condition_functions();
Functions date_functions();
Functions encoding_functions();
Functions format_functions();
Functions hash_functions();
Functions json_functions();
Functions lambda_functions();
Functions map_functions();
Functions math_functions();
Functions number_picture_functions();
Functions pattern_functions();
Functions session_functions();
Functions statistic_functions();
Functions string_functions();

using List = Value::List;

inline Kernel lenient(Value (*body)(const Row&)) { return {body, Kernel::kSeesNulls}; }
inline Kernel or_null(Value (*body)(const Row&)) { return {body, Kernel::kNullOnError}; }

inline Value texts(const std::vector<std::string>& all) {
  return Value(List(all.begin(), all.end()));
}
inline Value text(std::string_view view) { return std::string(view); }
inline Value count(size_t number) { return static_cast<int64_t>(number); }

size_t utf16_size(std::string_view text);  // Its length to Java.
// Throws for a null or repeated key. Keys and values alternate.
Value checked_map(List entries);
// Throws if an array or a text would be longer than a row may hold.
size_t checked_size(Int128 size);
// Throws if it is empty.
Int128 fitted(const std::optional<Int128>& number, const DataType& type);

}  // namespace nunatak::spark
