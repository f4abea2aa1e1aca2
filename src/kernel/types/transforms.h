#pragma once

#include <string>
#include <string_view>
#include <utility>

#include "nunatak/layout.h"
#include "nunatak/schema.h"

namespace nunatak {

inline constexpr int kFirstPartitionFieldId = 1000;

// In the spec's spelling, such as "bucket[16]". Anything else is kept as an unknown transform.
Transform parse_transform(std::string_view text);

bool applies_to(const Transform& transform, const Type& source);
Type result_type(const Transform& transform, const Type& source);

// Null gives null. Throws kUnsupported for an unknown transform.
Value apply_transform(const Transform& transform, const Type& source, const Value& value);
// The same without a Value, for the loops over columns. Bytes are a string's, binary's or uuid's.
int64_t transform_integer(const Transform& transform, const Type& source, int64_t value);
int bucket_of_bytes(std::string_view bytes, int buckets);
std::string_view truncate_bytes(const Type& source, std::string_view bytes, int width);

// The inverse: bounds on the source values of rows whose partition values lie in [lower, upper].
// Either is null where nothing follows. They allow for what Java's writers have stored.
std::pair<Value, Value> source_bounds(const Transform& transform, const Type& source,
                                      const Value& lower, const Value& upper);

// As in partition folders: "2024-03" for a month, and "null".
std::string format_partition_value(const Transform& transform, const Type& result,
                                   const Value& value);

}  // namespace nunatak
