#pragma once

#include "rows/arrow/batch.h"

namespace nunatak {

// Whether it is a struct of `metadata` with `value`, `typed_value` or both.
bool is_variant_storage(const arrow::DataType& type);

// Gives such a struct, shredded or not, the one form that to_arrow gives a variant. Values that
// were not shredded keep their bytes, and are not looked into.
ArrayPtr unshred(const ArrayPtr& storage);

}  // namespace nunatak
