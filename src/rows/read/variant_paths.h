// What a query that names only some paths of a variant can leave unread.
#pragma once

#include "kernel/plan/planner.h"
#include "kernel/types/variant/variant_bounds.h"
#include "rows/arrow/projection.h"

namespace nunatak {

// By the id of a top-level column. Its variants may then come without their other paths.
using VariantPaths = std::map<int, std::vector<VariantPath>>;

// Drops the parts of shredded variants that those paths do not need.
void keep_variant_paths(SourceColumns& columns, const VariantPaths& paths);

// A filter on the value at a path, cast to `type`. All of its conditions are on that value.
struct VariantFilter {
  int field_id = 0;
  VariantPath path;
  Type type;
  Predicate filter;
};

// Leaves out the files whose bounds rule one of the filters out. Tasks need those columns' metrics.
TaskSource within_variant_bounds(TaskSource tasks, std::vector<VariantFilter> filters);

}  // namespace nunatak
