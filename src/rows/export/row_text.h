// Rows as lines of CSV and of JSON. `load` reads both back to the same values.
#pragma once

#include "kernel/types/fields.h"
#include "rows/arrow/batch.h"

namespace nunatak {

std::string csv_header(const std::vector<std::string>& names);
std::shared_ptr<arrow::Buffer> csv_lines(const Fields& fields, const Batch& batch);
std::shared_ptr<arrow::Buffer> json_lines(const Fields& fields, const Batch& batch);

}  // namespace nunatak
