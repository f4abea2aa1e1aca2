// BigQuery makes everything in a manifest nullable, down to the keys of its maps.
#pragma once

#include "kernel/manifest/manifest_cache.h"

namespace nunatak {

// Re-encodes such a manifest with no null allowed in place of a record or within an array, so that
// the reader's inner loops need no case for it. Any other manifest is given back as it is.
std::shared_ptr<const AvroRecords> tightened(std::shared_ptr<const AvroRecords> manifest);

}  // namespace nunatak
