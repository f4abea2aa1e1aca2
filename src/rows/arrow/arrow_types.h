// Iceberg's types in Arrow. Each has one Arrow type. Inside the library, a uuid, a variant and a
// geometry or geography have their storage types, and their fields name the extensions arrow.uuid,
// arrow.parquet.variant and geoarrow.wkb.
#pragma once

#include "kernel/types/fields.h"
#include "rows/arrow/batch.h"

namespace nunatak {

// Fields carry their ids as PARQUET:field_id.
std::shared_ptr<arrow::DataType> to_arrow(const Type& type);
std::shared_ptr<arrow::Field> to_arrow(const Field& field);
std::shared_ptr<arrow::Schema> to_arrow(const Fields& fields);

// The narrowest Iceberg type that holds the Arrow type's values, without ids. The reverse of
// to_arrow. Throws kUnsupported, naming the column, if there is none.
Field from_arrow(const arrow::Field& field);
Fields from_arrow(const arrow::Schema& schema);

// The field as a variant, a geometry or a geography, whatever its storage.
std::shared_ptr<arrow::Field> with_extension(const arrow::Field& field, const Type& type);
// The coordinate system that a GeoArrow field declares, if any.
std::optional<std::string> declared_crs(const arrow::Field& field);

// The fields inside a struct, list or map, the last as key and value. None for a primitive.
arrow::FieldVector children_of(const arrow::DataType& type);

}  // namespace nunatak
