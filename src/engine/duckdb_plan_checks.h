// Refusals of what DuckDB would bind, and then answer wrongly without a word.
#pragma once

#include "engine/duckdb_bridge.h"

namespace nunatak {

// Takes a plan that is bound and not yet optimized.
void check_plan(db::ClientContext& context, db::LogicalOperator& plan);
void check_every_plan_of(db::DatabaseInstance& database);

// Neither looks into the children of an expression.
void refuse_misuse_of_variants(const db::Expression& expression);
void refuse_star_of_variant(const db::vector<db::unique_ptr<db::Expression>>& selected);

}  // namespace nunatak
