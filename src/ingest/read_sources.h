// Passes over all the files of a load. What is passed in must outlive what is returned.
#pragma once

#include "engine/batch.h"
#include "ingest/cell_values.h"
#include "ingest/source.h"

namespace nunatak {

enum class Extent { kSample, kEveryRow };

// The columns for a new table: those of the Parquet files if there are any, else the text's.
Target infer_target(const Sources& sources, const LoadOptions& options, const Runtime& runtime,
                    Extent extent);

// Every row, in order, as to_arrow(target.fields).
Rows read_sources(const Sources& sources, const LoadOptions& options, const Runtime& runtime,
                  const Target& target);

}  // namespace nunatak
