// Which dialect a text is run in.
#pragma once

#include "kernel/base/lexer.h"
#include "kernel/metadata/views/view_metadata.h"
#include "kernel/types/fields.h"

namespace nunatak::sql {

inline const std::string kOwnDialect = "nunatak";
inline const std::string kSparkDialect = "spark";
// The names that the query gave the view's columns, joined by commas, as Spark records them.
inline const std::string kQueryColumnsProperty = "spark.query-column-names";
// For that property: with a space for each comma.
std::vector<std::string> recorded_names(const Fields& columns);

// Whether it is in none of the dialects that we run.
bool is_foreign(const ViewText& text);
Quoting quoting_of(const ViewText& text);

// Throws if the script has Spark's own spellings, and something that means another thing there.
void refuse_mixed_script(const Lexer& script);

// Ours, DuckDB's or Spark's, else one of Trino that uses only what means the same to us. Throws
// kUnsupported, naming what stands in the way, rather than give other rows than its engine does.
const ViewText& runnable_text(const ViewVersion& version);

}  // namespace nunatak::sql
