#pragma once

#include "sql/duckdb/duckdb_bridge.h"

namespace nunatak {

// The message without advice that only DuckDB's own users could follow, and with our names in its
// suggestions.
std::string in_own_terms(db::ClientContext& context, const db::ErrorData& error,
                         const Query& query);

// All that a query may call in a FROM clause, or else in an expression.
std::vector<std::string> function_names(db::ClientContext& context, bool of_tables);

}  // namespace nunatak
