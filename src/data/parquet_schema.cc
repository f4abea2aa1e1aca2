#include "data/parquet_schema.h"

#include "base/error.h"
#include "types/avro_types.h"
#include "types/values.h"

namespace nunatak {
namespace {

using enum TypeId;
using Logical = parquet::LogicalType;
using Physical = parquet::Type;
using parquet::Repetition;
using parquet::schema::GroupNode;
using parquet::schema::NodePtr;

NodePtr node_for(const Field& field, const std::string& name);

parquet::schema::NodeVector nodes_for(const Fields& fields) {
  parquet::schema::NodeVector nodes;
  std::set<std::string> taken;
  for (const Field& field : fields) {
    if (sanitize_name(field.name) == field.name) taken.insert(field.name);
  }
  for (const Field& field : fields) {
    // "a b" is escaped as "a_x20b", which another column may be called.
    std::string name = sanitize_name(field.name);
    while (name != field.name && !taken.insert(name).second) name += '_';
    nodes.push_back(node_for(field, name));
  }
  return nodes;
}

NodePtr node_for(const Field& field, const std::string& name) {
  const Type& type = field.type;
  const auto repetition = field.required ? Repetition::REQUIRED : Repetition::OPTIONAL;
  const auto leaf = [&](Physical::type physical,
                        const std::shared_ptr<const Logical>& logical = Logical::None(),
                        int length = -1) {
    return parquet::schema::PrimitiveNode::Make(name, repetition, logical, physical, length,
                                                field.id);
  };
  const auto repeated = [&](const std::string& level,
                            const std::shared_ptr<const Logical>& logical) {
    const NodePtr entries = GroupNode::Make(level, Repetition::REPEATED, nodes_for(type.fields));
    return GroupNode::Make(name, repetition, {entries}, logical, field.id);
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
    case kStruct:
      return GroupNode::Make(name, repetition, nodes_for(type.fields), nullptr, field.id);
    case kList: return repeated("list", Logical::List());
    case kMap: return repeated("key_value", Logical::Map());
    default: fail(kUnsupported, "writing the type {} is not supported", type.to_string());
  }
}

}  // namespace

std::shared_ptr<GroupNode> to_parquet_schema(const Fields& fields) {
  return std::static_pointer_cast<GroupNode>(
      GroupNode::Make("table", Repetition::REQUIRED, nodes_for(fields)));
}

}  // namespace nunatak
