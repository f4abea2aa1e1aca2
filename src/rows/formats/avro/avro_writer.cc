// Avro data files, in the encoding that to_avro_schema declares.
#include "kernel/avro/container.h"
#include "kernel/base/text.h"
#include "kernel/crypto/gcm_stream.h"
#include "kernel/metadata/properties.h"
#include "kernel/types/avro_types.h"
#include "kernel/types/type_json.h"
#include "kernel/types/values.h"
#include "kernel/types/variant/variant.h"
#include "rows/arrow/visit_column.h"
#include "rows/formats/file_format.h"

namespace nunatak {
namespace {

// Appends one row of an array, which must outlive it.
using Encode = std::function<void(std::string& out, int64_t row)>;

Encode field_encoder(const Field& field, const arrow::Array& array);

Encode primitive_encoder(const Type& type, const arrow::Array& array) {
  const bool has_length = arrow::is_binary_like(array.type_id());
  const int width = type.id == TypeId::kDecimal ? decimal_bytes(type.precision) : 0;
  return visit_column(array, [&](auto get) -> Encode {
    return [=](std::string& out, int64_t row) {
      const auto cell = get(row);
      using Cell = std::remove_const_t<decltype(cell)>;
      if constexpr (std::is_same_v<Cell, std::string_view>) {
        if (has_length) avro::write_long(out, std::ssize(cell));
        out += cell;
      } else if constexpr (std::is_same_v<Cell, Int128>) {
        out += to_big_endian(cell, width);
      } else if constexpr (std::is_same_v<Cell, bool> || std::is_floating_point_v<Cell>) {
        append_little_endian(out, cell);
      } else {
        avro::write_long(out, cell);
      }
    };
  });
}

Encode record_encoder(const Fields& fields, const arrow::ArrayVector& arrays) {
  std::vector<Encode> encoders;
  for (size_t i = 0; i < fields.size(); ++i)
    encoders.push_back(field_encoder(fields[i], *arrays[i]));
  return [encoders = std::move(encoders)](std::string& out, int64_t row) {
    for (const Encode& encode : encoders) encode(out, row);
  };
}

Encode value_encoder(const Type& type, const arrow::Array& array) {
  if (type.id == TypeId::kVariant) return value_encoder(Type::struct_of(variant_parts()), array);
  if (!type.is_nested()) return primitive_encoder(type, array);
  const auto encode_struct = [&](const arrow::Array& rows) {
    return record_encoder(type.fields, static_cast<const arrow::StructArray&>(rows).fields());
  };
  if (type.id == TypeId::kStruct) return encode_struct(array);
  // An Avro map and an array of pairs have the same bytes.
  const auto& list = static_cast<const arrow::ListArray&>(array);
  Encode item = type.id == TypeId::kMap ? encode_struct(*list.values())
                                        : field_encoder(type.fields[0], *list.values());
  return [&list, item = std::move(item)](std::string& out, int64_t row) {
    if (list.value_length(row) > 0) avro::write_long(out, list.value_length(row));
    for (int64_t i = list.value_offset(row); i < list.value_offset(row + 1); ++i) item(out, i);
    avro::write_long(out, 0);
  };
}

Encode field_encoder(const Field& field, const arrow::Array& array) {
  if (field.type.id == TypeId::kUnknown) {
    fail(kUnsupported, "Avro files cannot hold a list or map of the type unknown");
  }
  Encode encode = value_encoder(field.type, array);
  if (field.required) return encode;
  return [&array, encode = std::move(encode)](std::string& out, int64_t row) {
    const bool present = array.IsValid(row);
    avro::write_long(out, present ? 1 : 0);
    if (present) encode(out, row);
  };
}

avro::ContainerWriter open_container(std::unique_ptr<OutputFile> file,
                                     const WriteRequest& request) {
  const Properties& properties = request.properties;
  JsonWriter schema;
  write_schema(schema, Schema{request.fields});
  std::string avro_schema = to_avro_schema(request.fields, "table");
  try {
    avro::parse_schema(avro_schema);
  } catch (const Error& error) {
    fail(kInvalidArgument, "it could not be read back: {}", error.what());
  }
  return {encrypting(std::move(file), request.key),
          *request.runtime,
          std::move(avro_schema),
          {{"iceberg.schema", schema.take()}},
          avro::codec_named(text_property(properties, "write.avro.compression-codec", "gzip")),
          number_property(properties, "write.avro.compression-level")};
}

class AvroWriter : public FileWriter {
 public:
  AvroWriter(std::unique_ptr<OutputFile> file, const WriteRequest& request)
      : fields_(request.fields),
        key_(request.key),
        container_(open_container(std::move(file), request)) {}

  void write(const Batch& batch) override {
    const Encode encode = record_encoder(fields_, batch->columns());
    for (int64_t row = 0; row < batch->num_rows(); ++row) {
      encode(container_.buffer(), row);
      container_.end_record();
    }
    waiting_bytes_ = std::ssize(container_.buffer());
  }

  void flush() override {}  // At most one small block waits.
  int64_t estimated_size() const override { return container_.bytes_written() + waiting_bytes_; }
  WrittenFile close() override { return {.size_bytes = size_as_stored(key_, container_.close())}; }

 private:
  Fields fields_;
  FileKey key_;
  avro::ContainerWriter container_;
  int64_t waiting_bytes_ = 0;
};

}  // namespace

std::unique_ptr<FileWriter> create_avro(std::unique_ptr<OutputFile> file,
                                        const WriteRequest& request) {
  return std::make_unique<AvroWriter>(std::move(file), request);
}

}  // namespace nunatak
