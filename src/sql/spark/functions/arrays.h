// What other families take from the array functions.
#pragma once

#include "sql/spark/functions/families.h"

namespace nunatak::spark {

// The items of the first argument's lists, in order. Null if one of those lists is.
Value flatten(const Row& r);

}  // namespace nunatak::spark
