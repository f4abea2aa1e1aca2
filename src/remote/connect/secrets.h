#pragma once

#include "nunatak/value.h"

namespace nunatak {

// Whatever could be a secret becomes "***": by its key, or by its place in a URI.
Properties masked(Properties settings);

}  // namespace nunatak
