// Which of a view's texts we can run.
#pragma once

#include "kernel/metadata/views/view_metadata.h"
#include "kernel/types/fields.h"

namespace nunatak::sql {

inline const std::string kOwnDialect = "nunatak";
// The names that the query gave the view's columns, joined by commas, as Spark records them.
inline const std::string kQueryColumnsProperty = "spark.query-column-names";
// For that property: with a space for each comma.
std::vector<std::string> recorded_names(const Fields& columns);

bool is_foreign(const ViewText& text);

// Ours or DuckDB's, else one of Spark or Trino that uses only what means the same to us. Throws
// kUnsupported, naming what stands in the way, rather than give other rows than its engine does.
const ViewText& runnable_text(const ViewVersion& version);

}  // namespace nunatak::sql
