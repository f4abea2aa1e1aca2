#pragma once

#include <memory>
#include <set>
#include <string_view>
#include <vector>

#include "kernel/types/fields.h"
#include "nunatak/predicate.h"

namespace nunatak {

// Throws kNotFound for an unknown column, and kInvalidArgument for a literal of the wrong type.
Predicate bind_filter(const Expression& expression, const Fields& fields);
// The column is one of these values. Unlike SQL's IN, a null among them matches a null.
Predicate is_one_of(const FieldPath& column, std::vector<Value> values);
// Both ends are included, and neither is null.
Predicate is_between(const FieldPath& column, Value lower, Value upper);
// The literal as a value to store in `field`; throws unless it fits exactly.
Value to_value(const Literal& literal, const Field& field);

bool matches_like(std::string_view text, std::string_view pattern);

}  // namespace nunatak
