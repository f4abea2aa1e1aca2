// Catalogs whose changes, and files, end with them.
#pragma once

#include "rows/table/impl.h"

namespace nunatak::sql {

inline const Namespace kTemporaryNamespace{"temp"};

// It has only kTemporaryNamespace.
Catalog make_temporary_catalog(const Context& context);
// It begins with all that `base` has, and only ever reads that.
Catalog make_scratch_copy(const Catalog& base);

}  // namespace nunatak::sql
