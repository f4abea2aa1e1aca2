// Moving values between the ORC library's vectors and Arrow's arrays.
//
// Days and seconds are never moved between calendars. Iceberg's Java writer stores proleptic
// Gregorian values in files that it labels as hybrid Julian, and its reader takes them as they are.
#pragma once

#include <orc/Reader.hh>
#include <orc/Type.hh>

#include "rows/arrow/projection.h"

namespace nunatak {

// The vector holds just the column's chosen children. Each column's index is its ORC column id.
ArrayPtr from_orc(const orc::ColumnVectorBatch& vector, const SourceColumn& column,
                  const orc::Reader& file, const Fields& wanted);

// Fills a struct's vector with `count` rows of the batch, starting at `first`.
void to_orc(const Batch& batch, const Fields& fields, int64_t first, int64_t count,
            orc::ColumnVectorBatch& vector);

}  // namespace nunatak
