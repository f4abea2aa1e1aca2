// Spark 2, Hive and ORC's Java writer count days before 15 October 1582 by the Julian calendar.
// Iceberg and Arrow count all by the Gregorian one, so the same number is another date.
#pragma once

#include "rows/arrow/projection.h"

namespace nunatak {

// What a file's own metadata declares. INT96 timestamps have a declaration of their own.
Calendar declared_calendar(const Properties& metadata, bool is_int96 = false);

Calendar calendar_in_zone(std::string_view zone);  // The old one.

// Those of the top-level columns that have a date or a timestamp of the old calendar.
SourceColumns in_old_calendar(const SourceColumns& columns);

// The dates and times that the writer meant, in a batch of these columns. It is the same batch if
// none of them changes. Throws for one that cannot be told.
Batch to_gregorian(const SourceColumns& columns, const Batch& batch);

}  // namespace nunatak
