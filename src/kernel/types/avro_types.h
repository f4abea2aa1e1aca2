// Iceberg's types in Avro.
#pragma once

#include <optional>
#include <string>

#include "kernel/avro/schema.h"
#include "kernel/base/limits.h"
#include "kernel/types/fields.h"

namespace nunatak {

// The JSON of a record schema, with field ids.
std::string to_avro_schema(const Fields& fields, std::string_view record_name);
// A name that Avro accepts. Java names Parquet columns this way too.
std::string sanitize_name(std::string_view name);

// Appends a value in the encoding that to_avro_schema declares.
void encode_avro(std::string& out, const Field& field, const Value& value);
void encode_avro(std::string& out, const Type& type, const Value& value);

std::optional<int> field_id_of(const avro::Node& record_field);
// Decodes by the writer's schema alone: records and arrays become lists, and decimals Int128.
Value decode_avro(const avro::Node& node, avro::Decoder& decoder,
                  size_t max_values = kMaxAvroValues);

}  // namespace nunatak
