#pragma once

#include <cstdint>
#include <functional>
#include <optional>

#include "nunatak/arrow_stream.h"

namespace nunatak {

// Rows of the caller's, for a statement to read.
struct Frame {
  std::function<ArrowStream()> open;  // Any thread may call it.
  // Set it if `open` gives the same rows each time. Otherwise it is called once, and its rows are
  // kept while the statement runs, on disk past the memory budget.
  std::optional<int64_t> rows;
  bool hides_table = true;  // Of the same name.
};

}  // namespace nunatak
