// Columns in the smaller forms in which files have them and DuckDB takes them: strings as 32-bit
// indices into a dictionary, and decimals in 32 or 64 bits. A struct's fields may be so too.
#pragma once

#include "rows/arrow/batch.h"

namespace nunatak {

// Whether the array, which is not a struct, is a compact form of `type`.
bool is_compact_form(const arrow::Array& array, const arrow::DataType& type);
// The array itself, if nothing in it is compact.
ArrayPtr expanded(const ArrayPtr& array);

// The type itself, unless it is a decimal that fits 64 bits.
std::shared_ptr<arrow::DataType> narrow_type(const std::shared_ptr<arrow::DataType>& type);
ArrayPtr narrowed(const ArrayPtr& array);

// The struct's type, with the types of these arrays for its fields.
std::shared_ptr<arrow::DataType> struct_type_for(const std::shared_ptr<arrow::DataType>& type,
                                                 const arrow::ArrayDataVector& fields);

}  // namespace nunatak
