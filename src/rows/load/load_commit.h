// One commit of a load.
#pragma once

#include "rows/load/load_plan.h"
#include "rows/load/once/once.h"
#include "rows/load/rejects.h"

namespace nunatak {

struct LoadCommit {
  // Loads the sources, and adds what it did to `result`. False if it lost a race that is worth
  // running again, in which case the plan has the newest table.
  bool run(LoadResult& result);

  LoadPlan& plan;
  const SourceList& sources;
  LoadRecord* record;    // Null without `once`.
  RejectsFile* rejects;  // Null if bad rows fail the load.
  // Of bytes of these sources. It starts anew with each pass.
  std::function<void(int64_t done)> on_progress;
};

}  // namespace nunatak
