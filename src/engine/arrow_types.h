// Iceberg's types in Arrow. Each has one Arrow type; inside the library a uuid is a
// fixed_size_binary(16) whose field names the arrow.uuid extension.
#pragma once

#include "engine/batch.h"
#include "types/fields.h"

namespace nunatak {

// Fields carry their ids as PARQUET:field_id. Variant and geospatial types are refused by name.
std::shared_ptr<arrow::DataType> to_arrow(const Type& type);
std::shared_ptr<arrow::Field> to_arrow(const Field& field);
std::shared_ptr<arrow::Schema> to_arrow(const Fields& fields);

// The narrowest Iceberg type that holds the Arrow type's values, without ids. The reverse of
// to_arrow. Throws kUnsupported, naming the column, if there is none.
Field from_arrow(const arrow::Field& field);
Fields from_arrow(const arrow::Schema& schema);

// The fields inside a struct, list or map, the last as key and value. None for a primitive.
arrow::FieldVector children_of(const arrow::DataType& type);

}  // namespace nunatak
