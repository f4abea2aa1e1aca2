#pragma once

#include <parquet/arrow/schema.h>
#include <parquet/metadata.h>
#include <parquet/schema.h>

#include "kernel/types/fields.h"

namespace nunatak {

// By the spec's Appendix A, with field ids, and with names escaped as Java does.
std::shared_ptr<parquet::schema::GroupNode> to_parquet_schema(const Fields& fields,
                                                              bool is_plain = false);

// The leaves of a variant have no ids, and count as the variant.
int field_id_of(const parquet::ColumnDescriptor& leaf);
// Arrow's field, in which an ENUM is text, and variants, geometries and geographies name their
// extensions.
std::shared_ptr<arrow::Field> annotated_field(const parquet::arrow::SchemaField& field,
                                              const parquet::FileMetaData& file);

}  // namespace nunatak
