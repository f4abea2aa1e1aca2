#include "rows/arrow/encoded_columns.h"

#include "kernel/types/geospatial/geometry.h"
#include "kernel/types/variant/variant_builder.h"
#include "rows/arrow/arrow_types.h"
#include "rows/arrow/cells.h"
#include "rows/arrow/convert.h"
#include "rows/arrow/projection.h"
#include "rows/arrow/variant_arrays.h"

namespace nunatak {
namespace {

using enum TypeId;

ArrayPtr encode_each(const ArrayPtr& array, const Type& type) {
  Fields fields{from_arrow(arrow::Field("value", array->type()))};
  int last_id = 0;
  assign_ids(fields, last_id);
  const auto schema = arrow::schema({arrow::field(fields[0].name, array->type())});
  const Batch given = arrow::RecordBatch::Make(schema, array->length(), {array});
  const ArrayPtr source = Projection::by_name(*schema, fields).apply(given)->column(0);
  const auto encode = [&](const Value& value) -> Value {
    if (type.id != kVariant) return parse_geometry(type, value.bytes());
    if (fields[0].type.id == kString) return parse_variant(value.bytes());
    VariantBuilder variant;
    variant.add(fields[0].type, value);
    return variant.finish();
  };
  const auto builder = unwrap(arrow::MakeBuilder(to_arrow(type)));
  for (int64_t row = 0; row < source->length(); ++row) {
    append_value(*builder, source->IsNull(row) ? Value() : encode(value_at(*source, row)));
  }
  return unwrap(builder->Finish());
}

void validate(const arrow::Array& array, const Type& type) {
  const auto bytes_of = [](const arrow::Array& part, int64_t row) {
    return static_cast<const arrow::BinaryArray&>(part).GetView(row);
  };
  const arrow::ArrayVector parts = type.id == kVariant
                                       ? static_cast<const arrow::StructArray&>(array).fields()
                                       : arrow::ArrayVector();
  for (int64_t row = 0; row < array.length(); ++row) {
    if (array.IsNull(row)) continue;
    type.id == kVariant ? validate_variant(bytes_of(*parts[0], row), bytes_of(*parts[1], row))
                        : validate_wkb(type, bytes_of(array, row));
  }
}

ArrayPtr encoded(const ArrayPtr& array, const Type& type, bool incoming) {
  const arrow::Type::type id = array->type_id();
  const bool is_text = arrow::is_string(id) || id == arrow::Type::STRING_VIEW;
  const bool is_as_stored = type.id == kVariant ? is_variant_storage(*array->type())
                                                : !is_text && (arrow::is_base_binary_like(id) ||
                                                               id == arrow::Type::BINARY_VIEW);
  if (is_as_stored) {
    ArrayPtr stored =
        type.id == kVariant ? unshred(array) : convert(array, kBinary, false, kCorrupt);
    if (incoming) validate(*stored, type);
    return stored;
  }
  if (incoming && (is_text || type.id == kVariant)) return encode_each(array, type);
  fail(kCorrupt, "it holds {}, not {}", array->type()->ToString(), type.to_string());
}

}  // namespace

ArrayPtr convert_encoded(const ArrayPtr& array, const Type& type, bool incoming, ErrorCode code) {
  if (array->null_count() == array->length()) return constant_array(type, {}, array->length());
  try {
    return encoded(array, type, incoming);
  } catch (const Error& error) {
    if (error.code() != kCorrupt && error.code() != kInvalidArgument) throw;
    fail(code, "{}", error.what());
  }
}

}  // namespace nunatak
