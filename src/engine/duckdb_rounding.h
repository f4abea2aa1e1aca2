// DuckDB's casts to integers and decimals round without a word. These find out when one would.
#pragma once

#include <duckdb/planner/expression/bound_cast_expression.hpp>

#include "engine/duckdb_bridge.h"

namespace nunatak {

// The text of the first number in `values` that an integer or a decimal in `type` cannot hold
// without rounding.
std::optional<std::string> find_rounded(db::ClientContext& context, db::Vector& values,
                                        db::idx_t rows, const Type& type);

// DuckDB gives text the type of the number that it meets, so id = '1.5' would find 2. This makes
// such a cast fail instead, unless the user wrote it.
void guard_text_as_number(db::ClientContext& context, db::BoundCastExpression& cast);
// What it puts under the cast. A change to the cast itself would be lost when a plan is copied.
db::ScalarFunction unrounded_function();

}  // namespace nunatak
