// Single values in and out of arrays of the types that to_arrow gives. For loops over whole
// columns, see visit_column.
#pragma once

#include "kernel/types/fields.h"
#include "rows/arrow/batch.h"

namespace nunatak {

Value value_at(const arrow::Array& array, int64_t row);
void append_value(arrow::ArrayBuilder& builder, const Value& value);
ArrayPtr constant_array(const Type& type, const Value& value, int64_t length);
Batch make_batch(const std::shared_ptr<arrow::Schema>& schema,
                 const std::vector<Value::List>& rows);

// The column with this id in a batch of these fields; null wherever a struct above it is null.
ArrayPtr column_by_id(const Batch& batch, const Fields& fields, int id);

}  // namespace nunatak
