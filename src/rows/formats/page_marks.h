// A column that rows carry through a rewrite, and that no file holds. It says which of them began a
// page, so that the new file's pages can begin there too, and hold the same.
#pragma once

#include "kernel/types/reserved_fields.h"

namespace nunatak {

enum PageMark : int32_t { kNoMark, kStartsPage, kStartsRowGroup };

// Where Java, Arrow and we end a page by default.
inline constexpr int64_t kUsualPageRows = 20'000;
// The pages of a smaller file are better joined than kept.
inline constexpr int64_t kLargeFileRows = 4 * kUsualPageRows;

inline Field page_marks() { return {reserved::kLowestId + 1, "place:mark", TypeId::kInt}; }

}  // namespace nunatak
