#include "rows/arrow/arrow_types.h"

#include <arrow/extension_type.h>

#include "kernel/base/limits.h"
#include "kernel/base/text.h"
#include "kernel/types/geospatial/geometry.h"
#include "kernel/types/values.h"
#include "kernel/types/variant/variant.h"
#include "rows/arrow/geoarrow.h"

namespace nunatak {
namespace {

using enum TypeId;
using Id = arrow::Type;

const std::string kExtensionKey = "ARROW:extension:name";
const std::string kExtensionMetadataKey = "ARROW:extension:metadata";
const std::string kUuidExtension = "arrow.uuid";
const std::string kVariantExtension = "arrow.parquet.variant";

struct Extension {
  std::string name;
  std::string metadata;
};

// Arrow leaves an extension that it does not know in the field's metadata.
Extension extension_of(const arrow::Field& field) {
  if (const auto* known = dynamic_cast<const arrow::ExtensionType*>(field.type().get())) {
    return {known->extension_name(), known->Serialize()};
  }
  if (!field.metadata()) return {};
  return {field.metadata()->Get(kExtensionKey).ValueOr(""),
          field.metadata()->Get(kExtensionMetadataKey).ValueOr("")};
}

Extension extension_for(const Type& type) {
  if (is_geospatial(type)) return {std::string(kGeoArrowExtension), to_geoarrow(type)};
  return {type.id == kUuid ? kUuidExtension : type.id == kVariant ? kVariantExtension : ""};
}

arrow::FieldVector to_arrow_fields(const Fields& fields) {
  arrow::FieldVector converted;
  for (const Field& field : fields) converted.push_back(to_arrow(field));
  return converted;
}

Field field_from(const arrow::Field& field, int depth);

Type nested_from(const arrow::DataType& type, int depth) {
  if (depth >= kMaxNesting) fail(kUnsupported, "it nests past the limit of {} levels", kMaxNesting);
  Fields fields;
  for (const auto& child : children_of(type)) fields.push_back(field_from(*child, depth + 1));
  if (type.id() == Id::STRUCT) return Type::struct_of(std::move(fields));
  return type.id() == Id::MAP ? Type::map_of(fields[0], fields[1]) : Type::list_of(fields[0]);
}

Type type_from(const arrow::DataType& type, int depth) {
  const Id::type id = type.id();
  if (id == Id::STRUCT || arrow::is_list_like(id) || arrow::is_list_view(id)) {
    return nested_from(type, depth);
  }
  if (arrow::is_string(id) || id == Id::STRING_VIEW) return kString;
  if (arrow::is_base_binary_like(id) || id == Id::BINARY_VIEW) return kBinary;
  if (arrow::is_decimal(id)) {
    const auto& decimal = static_cast<const arrow::DecimalType&>(type);
    return Type::decimal(decimal.precision(), decimal.scale());
  }
  if (id == Id::UINT64) return Type::decimal(20, 0);
  if (arrow::is_integer(id)) return id == Id::INT64 || id == Id::UINT32 ? kLong : kInt;
  switch (id) {
    case Id::NA: return kUnknown;
    case Id::BOOL: return kBoolean;
    case Id::HALF_FLOAT:
    case Id::FLOAT: return kFloat;
    case Id::DOUBLE: return kDouble;
    case Id::DATE32:
    case Id::DATE64: return kDate;
    case Id::TIME32:
    case Id::TIME64: return kTime;
    case Id::FIXED_SIZE_BINARY: return Type::fixed(type.byte_width());
    case Id::TIMESTAMP: {
      const auto& timestamp = static_cast<const arrow::TimestampType&>(type);
      const bool zoned = !timestamp.timezone().empty();
      if (timestamp.unit() == arrow::TimeUnit::NANO) return zoned ? kTimestampTzNs : kTimestampNs;
      return zoned ? kTimestampTz : kTimestamp;
    }
    case Id::DURATION: {  // In seconds, so that its meaning does not hang on a file's unit.
      const int scale = 3 * static_cast<const arrow::DurationType&>(type).unit();
      return scale == 0 ? kLong : Type::decimal(19, scale);
    }
    case Id::DICTIONARY:
      return type_from(*static_cast<const arrow::DictionaryType&>(type).value_type(), depth);
    case Id::EXTENSION: {
      const auto& extension = static_cast<const arrow::ExtensionType&>(type);
      if (extension.extension_name() == kUuidExtension) return kUuid;
      return type_from(*extension.storage_type(), depth);
    }
    default: fail(kUnsupported, "Iceberg has no type for Arrow's {}", type.ToString());
  }
}

Field field_from(const arrow::Field& field, int depth) {
  Field converted{.name = field.name(), .required = !field.nullable()};
  converted.type = at_place("column " + excerpt(field.name()), [&]() -> Type {
    const Extension extension = extension_of(field);
    if (extension.name == kVariantExtension) return kVariant;
    if (extension.name == kGeoArrowExtension) return from_geoarrow(extension.metadata);
    Type stored = type_from(*field.type(), depth);
    return stored.length == 16 && extension.name == kUuidExtension ? kUuid : stored;
  });
  return converted;
}

}  // namespace

std::shared_ptr<arrow::DataType> to_arrow(const Type& type) {
  switch (type.id) {
    case kBoolean: return arrow::boolean();
    case kInt: return arrow::int32();
    case kLong: return arrow::int64();
    case kFloat: return arrow::float32();
    case kDouble: return arrow::float64();
    case kDecimal: return arrow::decimal128(type.precision, type.scale);
    case kDate: return arrow::date32();
    case kTime: return arrow::time64(arrow::TimeUnit::MICRO);
    case kTimestamp:
    case kTimestampTz:
    case kTimestampNs:
    case kTimestampTzNs:
      return arrow::timestamp(is_nanoseconds(type) ? arrow::TimeUnit::NANO : arrow::TimeUnit::MICRO,
                              is_zoned(type) ? "UTC" : "");
    case kString: return arrow::utf8();
    case kUuid:
    case kFixed: return arrow::fixed_size_binary(type.length);
    case kBinary:
    case kGeometry:
    case kGeography: return arrow::binary();
    case kVariant: {
      arrow::FieldVector parts;
      for (const Field& part : variant_parts()) {
        parts.push_back(arrow::field(part.name, arrow::binary(), false));
      }
      return arrow::struct_(parts);
    }
    case kUnknown: return arrow::null();
    case kStruct: return arrow::struct_(to_arrow_fields(type.fields));
    case kList: return arrow::list(to_arrow(type.fields[0]));
    case kMap:
      return std::make_shared<arrow::MapType>(to_arrow(type.fields[0]), to_arrow(type.fields[1]));
    default: fail(kUnsupported, "the type {} is not supported", type.to_string());
  }
}

std::shared_ptr<arrow::Field> to_arrow(const Field& field) {
  auto metadata = arrow::key_value_metadata({"PARQUET:field_id"}, {std::to_string(field.id)});
  auto type = at_place("column " + excerpt(field.name), [&] { return to_arrow(field.type); });
  return with_extension({field.name, std::move(type), !field.required, std::move(metadata)},
                        field.type);
}

std::shared_ptr<arrow::Field> with_extension(const arrow::Field& field, const Type& type) {
  const Extension extension = extension_for(type);
  if (extension.name.empty()) return field.WithMetadata(field.metadata());
  const auto metadata =
      field.metadata() ? field.metadata()->Copy() : std::make_shared<arrow::KeyValueMetadata>();
  check(metadata->Set(kExtensionKey, extension.name));
  check(metadata->Set(kExtensionMetadataKey, extension.metadata));
  return field.WithMetadata(metadata);
}

std::optional<std::string> declared_crs(const arrow::Field& field) {
  const Extension extension = extension_of(field);
  return extension.name == kGeoArrowExtension ? geoarrow_crs(extension.metadata) : std::nullopt;
}

std::shared_ptr<arrow::Schema> to_arrow(const Fields& fields) {
  return arrow::schema(to_arrow_fields(fields));
}

Field from_arrow(const arrow::Field& field) { return field_from(field, 0); }

Fields from_arrow(const arrow::Schema& schema) {
  Fields fields;
  for (const auto& field : schema.fields()) fields.push_back(from_arrow(*field));
  return fields;
}

arrow::FieldVector children_of(const arrow::DataType& type) {
  if (type.id() == Id::EXTENSION) {
    return children_of(*static_cast<const arrow::ExtensionType&>(type).storage_type());
  }
  return type.id() == Id::MAP ? type.field(0)->type()->fields() : type.fields();
}

}  // namespace nunatak
