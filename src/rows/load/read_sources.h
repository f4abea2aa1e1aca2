// Passes over the files of a load, on all threads. Results and errors come in the files' order.
// What is passed in must outlive what is returned.
#pragma once

#include "rows/load/reading.h"

namespace nunatak {

enum class Extent { kSample, kEveryRow };

// The columns that hold the sources: the target's, widened and added to, or without a target those
// of a new table. It is a guess if only a sample was seen.
Target infer_target(const Reading& reading, const SourceList& sources, Extent extent,
                    int format_version);

// Those of the target's columns that some source has.
Fields columns_given(const Reading& reading, const SourceList& sources);

// What a pass finds besides rows. The thread that takes the rows calls these.
struct ReadEvents {
  std::function<void(const std::string& lines)> on_rejects;
  std::function<void()> on_content;  // Some source was not blank.
};

// Every row, as to_arrow(reading.target->fields).
Rows read_sources(const Reading& reading, const SourceList& sources, ReadEvents events);

// How this file is read.
Dialect dialect_of(const Reading& reading, const Source& source);

}  // namespace nunatak
