#include "rows/formats/parquet/parquet_schema.h"

#include "kernel/base/error.h"
#include "kernel/base/json.h"
#include "kernel/types/avro_types.h"
#include "kernel/types/geospatial/geometry.h"
#include "kernel/types/values.h"
#include "kernel/types/variant/variant.h"
#include "rows/arrow/arrow_types.h"
#include "rows/arrow/geoarrow.h"

namespace nunatak {
namespace {

using enum TypeId;
using Logical = parquet::LogicalType;
using Edges = Logical::EdgeInterpolationAlgorithm;
using Physical = parquet::Type;
using parquet::Repetition;
using parquet::schema::GroupNode;
using parquet::schema::NodePtr;

NodePtr node_for(const Field& field, const std::string& name, bool is_plain);

std::string stored_crs(const Type& type) {
  return std::string(crs_of(type) == kDefaultCrs ? "" : crs_of(type));
}

// Unknown, unless it is a geometry or a geography.
Type geospatial_type_of(const Logical& logical, const arrow::KeyValueMetadata* file_metadata) {
  const auto named = [&](const std::string& crs) {
    constexpr std::string_view kReference = "projjson:";
    const bool refers = crs.starts_with(kReference) && file_metadata != nullptr;
    const std::string definition =
        refers ? file_metadata->Get(crs.substr(kReference.size())).ValueOr(crs) : crs;
    JsonWriter json;
    return geoarrow_crs(json.begin_object().member("crs", definition).end_object().take()).value();
  };
  if (logical.is_geometry()) {
    return geospatial_type(kGeometry,
                           named(static_cast<const parquet::GeometryLogicalType&>(logical).crs()));
  }
  if (!logical.is_geography()) return {};
  const auto& geography = static_cast<const parquet::GeographyLogicalType&>(logical);
  return geospatial_type(kGeography,
                         str("{},{}", named(geography.crs()), geography.algorithm_name()));
}

parquet::schema::NodeVector nodes_for(const Fields& fields, bool is_plain) {
  parquet::schema::NodeVector nodes;
  std::set<std::string> taken;
  for (const Field& field : fields) {
    if (sanitize_name(field.name) == field.name) taken.insert(field.name);
  }
  for (const Field& field : fields) {
    // "a b" is escaped as "a_x20b", which another column may be called.
    // The fields of a shredded variant have no ids, and are found by their very names.
    std::string name = field.id < 0 || is_plain ? field.name : sanitize_name(field.name);
    while (name != field.name && !taken.insert(name).second) name += '_';
    nodes.push_back(node_for(field, name, is_plain));
  }
  return nodes;
}

NodePtr node_for(const Field& field, const std::string& name, bool is_plain) {
  const Type& type = field.type;
  const int id = is_plain ? -1 : field.id;
  const auto repetition = field.required ? Repetition::REQUIRED : Repetition::OPTIONAL;
  const auto leaf = [&](Physical::type physical,
                        const std::shared_ptr<const Logical>& logical = Logical::None(),
                        int length = -1) {
    return parquet::schema::PrimitiveNode::Make(name, repetition, logical, physical, length, id);
  };
  const auto repeated = [&](const std::string& level,
                            const std::shared_ptr<const Logical>& logical) {
    const NodePtr entries =
        GroupNode::Make(level, Repetition::REPEATED, nodes_for(type.fields, is_plain));
    return GroupNode::Make(name, repetition, {entries}, logical, id);
  };
  const auto unit = is_nanoseconds(type) ? Logical::TimeUnit::NANOS : Logical::TimeUnit::MICROS;
  switch (type.id) {
    case kBoolean: return leaf(Physical::BOOLEAN);
    case kInt: return leaf(Physical::INT32);
    case kLong: return leaf(Physical::INT64);
    case kFloat: return leaf(Physical::FLOAT);
    case kDouble: return leaf(Physical::DOUBLE);
    case kDecimal: {
      const auto decimal = Logical::Decimal(type.precision, type.scale);
      if (type.precision <= 18) {
        return leaf(type.precision <= 9 ? Physical::INT32 : Physical::INT64, decimal);
      }
      return leaf(Physical::FIXED_LEN_BYTE_ARRAY, decimal, decimal_bytes(type.precision));
    }
    case kDate: return leaf(Physical::INT32, Logical::Date());
    case kTime: return leaf(Physical::INT64, Logical::Time(false, unit));
    case kTimestamp:
    case kTimestampTz:
    case kTimestampNs:
    case kTimestampTzNs: return leaf(Physical::INT64, Logical::Timestamp(is_zoned(type), unit));
    case kString: return leaf(Physical::BYTE_ARRAY, Logical::String());
    case kUuid: return leaf(Physical::FIXED_LEN_BYTE_ARRAY, Logical::UUID(), type.length);
    case kFixed: return leaf(Physical::FIXED_LEN_BYTE_ARRAY, Logical::None(), type.length);
    case kBinary: return leaf(Physical::BYTE_ARRAY);
    case kGeometry: return leaf(Physical::BYTE_ARRAY, Logical::Geometry(stored_crs(type)));
    case kGeography: {
      const auto edges =
          std::ranges::find(kEdgeAlgorithms, edges_of(type)) - kEdgeAlgorithms.begin();
      return leaf(Physical::BYTE_ARRAY,
                  Logical::Geography(stored_crs(type), static_cast<Edges>(edges + 1)));
    }
    case kVariant: {
      Fields parts = type.fields.empty() ? variant_parts() : type.fields;
      for (Field& part : parts) part.id = -1;
      return GroupNode::Make(name, repetition, nodes_for(parts, is_plain), Logical::Variant(), id);
    }
    case kStruct:
      return GroupNode::Make(name, repetition, nodes_for(type.fields, is_plain), nullptr, id);
    case kList: return repeated("list", Logical::List());
    case kMap: return repeated("key_value", Logical::Map());
    default: fail(kUnsupported, "writing the type {} is not supported", type.to_string());
  }
}

}  // namespace

std::shared_ptr<GroupNode> to_parquet_schema(const Fields& fields, bool is_plain) {
  return std::static_pointer_cast<GroupNode>(
      GroupNode::Make("table", Repetition::REQUIRED, nodes_for(fields, is_plain)));
}

int field_id_of(const parquet::ColumnDescriptor& leaf) {
  const parquet::schema::Node* node = leaf.schema_node().get();
  for (const auto* above = node->parent(); above != nullptr; above = above->parent()) {
    if (above->logical_type()->is_variant()) return above->field_id();
  }
  return node->field_id();
}

std::shared_ptr<arrow::Field> annotated_field(const parquet::arrow::SchemaField& field,
                                              const parquet::FileMetaData& file) {
  if (field.is_leaf()) {
    const auto& logical = *file.schema()->Column(field.column_index)->logical_type();
    if (logical.is_enum()) return field.field->WithType(arrow::utf8());
    return with_extension(*field.field,
                          geospatial_type_of(logical, file.key_value_metadata().get()));
  }
  arrow::FieldVector children;
  for (const auto& child : field.children) {
    if (child.is_leaf() && child.field->name() == variant_parts()[0].name &&
        file.schema()
            ->Column(child.column_index)
            ->schema_node()
            ->parent()
            ->logical_type()
            ->is_variant()) {
      return with_extension(*field.field, kVariant);
    }
    children.push_back(annotated_field(child, file));
  }
  switch (field.field->type()->id()) {
    case arrow::Type::STRUCT: return field.field->WithType(arrow::struct_(children));
    case arrow::Type::LIST: return field.field->WithType(arrow::list(children.at(0)));
    case arrow::Type::MAP:
      return field.field->WithType(std::make_shared<arrow::MapType>(children.at(0)));
    default: return field.field;
  }
}

}  // namespace nunatak
