// Rows that a rewrite only copied are both deleted and inserted. This cancels them out.
#pragma once

#include "kernel/plan/changes.h"
#include "rows/arrow/batch.h"

namespace nunatak {

struct NetChanges {
  // A key's delete comes before its insert.
  BatchSource read(const ChangedRows& changed, const std::map<int, Value>& constants = {}) const;

  Context context;
  MetadataPtr table;
  Fields schema;
  // Of the result: those that are compared, then _change_type, then any others.
  Fields columns;
  size_t compared = 0;
  std::vector<int> key;  // If given, a delete and an insert of one key are paired as an update.
};

}  // namespace nunatak
