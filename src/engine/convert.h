#pragma once

#include "engine/batch.h"
#include "nunatak/schema.h"

namespace nunatak {

// Without dictionary encoding or extension type.
ArrayPtr plain_array(ArrayPtr array);

// Converts a plain, primitive array. Throws `code` rather than change or lose any value. Stored
// rows may lack the annotation that makes a number a date or a time; incoming ones may be text.
ArrayPtr convert(const ArrayPtr& array, const Type& type, bool incoming, ErrorCode code);

}  // namespace nunatak
