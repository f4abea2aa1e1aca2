#pragma once

#include <parquet/schema.h>

#include "types/fields.h"

namespace nunatak {

// By the spec's Appendix A, with field ids, and with names escaped as Java does.
std::shared_ptr<parquet::schema::GroupNode> to_parquet_schema(const Fields& fields);

}  // namespace nunatak
