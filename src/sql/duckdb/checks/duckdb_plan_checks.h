// Refusals of what DuckDB would bind, and then answer wrongly without a word.
#pragma once

#include <duckdb/planner/column_binding_map.hpp>
#include <duckdb/planner/expression/bound_function_expression.hpp>

#include "sql/duckdb/duckdb_bridge.h"

namespace nunatak {

// Takes a plan that is bound and not yet optimized.
void check_plan(db::ClientContext& context, db::LogicalOperator& plan);
void check_every_plan_of(db::DatabaseInstance& database);

// For a view of another engine. Throws kUnsupported for what may give other values there.
void refuse_foreign_meanings(db::ClientContext& context, db::LogicalOperator& plan);

// The expressions that the plan's projections name.
using ColumnSources = db::column_binding_map_t<const db::Expression*>;

// None of these looks into the children of an expression.
void refuse_dropped_zone(const db::BoundFunctionExpression& call, const ColumnSources& sources);
void refuse_mistakes(db::ClientContext& context, const db::Expression& expression);
void refuse_foreign_meaning(db::ClientContext& context, const db::Expression& expression);
void refuse_misuse_of_variants(const db::Expression& expression);
void refuse_star_of_variant(const db::vector<db::unique_ptr<db::Expression>>& selected);

}  // namespace nunatak
