// Copy-on-write: what is left of the files that a change hits, with its updated rows in their
// places.
#pragma once

#include "rows/table/edits/group_rewriter.h"

namespace nunatak {

struct HitFiles {
  std::map<FilePlace, const RowsOfFile*> in_order;
  Fields fields;             // With page_marks().
  BatchSource updated;       // In order, with their places. Empty if no row is updated.
  std::set<int> may_differ;  // The top-level columns in which those may differ from the old.
};

// Writes the files from which bytes can be copied at once, and gives the rows of the others. The
// hits and `files` must outlive those.
BatchSource rewrite_or_read(HitFiles hits, NewFiles& files, std::vector<DataFile>& written);

}  // namespace nunatak
