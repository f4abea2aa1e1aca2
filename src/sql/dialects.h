// Which of a view's texts we can run.
#pragma once

#include "metadata/view_metadata.h"

namespace nunatak::sql {

inline const std::string kOwnDialect = "nunatak";
// The names that the query gave the view's columns, joined by commas, as Spark records them.
inline const std::string kQueryColumnsProperty = "spark.query-column-names";

// Ours or DuckDB's, else one of Spark or Trino that uses only what means the same to us. Throws
// kUnsupported, naming what stands in the way, rather than give other rows than its engine does.
const ViewText& runnable_text(const ViewVersion& version);

}  // namespace nunatak::sql
