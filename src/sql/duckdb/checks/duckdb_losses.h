// DuckDB's casts drop digits, zones and times of day without a word. These hold them to
// kernel/types/fit.h.
#pragma once

#include <duckdb/planner/expression/bound_cast_expression.hpp>
#include <duckdb/planner/expression/bound_function_expression.hpp>

#include "kernel/types/calendar.h"
#include "sql/duckdb/duckdb_bridge.h"

namespace nunatak {

// DuckDB reads more spellings than we do, such as 2024/3/1, and the names of zones.
std::optional<Moment> read_moment(std::string_view text);

// Throws for the first of `values` that the primitives of `type` would not hold whole. Strings in
// `type` stand for what needs no check.
void refuse_losses(db::ClientContext& context, db::Vector& values, db::idx_t rows,
                   const Type& type);

// DuckDB gives text the type of what it meets, so id = '1.5' would find 2. This makes such a cast
// fail instead. One that the user wrote fails only if it would ignore an offset.
void guard_cast_of_text(db::ClientContext& context, db::BoundCastExpression& cast);
// The same for from_json and its kin, which cast inside.
void guard_from_json(db::ClientContext& context, db::BoundFunctionExpression& call);

// What it puts under the cast. A change to the cast itself would be lost when a plan is copied.
db::ScalarFunction lossless_function();

// Compares in the finest type of any operand, where DuckDB would cut one to the type of another.
void compare_without_loss(db::ClientContext& context, db::Expression& comparison);

}  // namespace nunatak
