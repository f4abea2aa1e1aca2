#pragma once

#include "nunatak/schema.h"
#include "rows/arrow/batch.h"

namespace nunatak {

// Without dictionary encoding or extension type.
ArrayPtr plain_array(ArrayPtr array);

// A plain array no longer says that its bytes are UUIDs.
ArrayPtr uuids_as_text(const ArrayPtr& array);

// Converts a plain, primitive array. Throws `code` rather than change or lose any value. Incoming
// rows follow kernel/types/fit.h. Stored ones may lack the annotation that makes a number a date or
// a time.
ArrayPtr convert(const ArrayPtr& array, const Type& type, bool incoming, ErrorCode code);

}  // namespace nunatak
