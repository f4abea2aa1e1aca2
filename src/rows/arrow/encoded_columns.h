// Columns whose values have an encoding of their own: variants, geometries and geographies.
#pragma once

#include "nunatak/schema.h"
#include "rows/arrow/batch.h"

namespace nunatak {

// As convert. Incoming values are checked, and may be text: JSON, WKT, or WKB in hexadecimal. Any
// other incoming column can become a variant too. Stored values are not looked into.
ArrayPtr convert_encoded(const ArrayPtr& array, const Type& type, bool incoming, ErrorCode code);

}  // namespace nunatak
