#include <duckdb/function/cast/cast_function_set.hpp>

#include "kernel/base/text.h"
#include "kernel/types/geospatial/geometry.h"
#include "kernel/types/value_text.h"
#include "sql/duckdb/types/duckdb_extension_types.h"

namespace nunatak {
namespace {

using enum TypeId;
using Id = db::LogicalTypeId;

constexpr std::pair<TypeId, Id> kAlike[] = {
    {kBoolean, Id::BOOLEAN},
    {kInt, Id::INTEGER},
    {kLong, Id::BIGINT},
    {kFloat, Id::FLOAT},
    {kDouble, Id::DOUBLE},
    {kDate, Id::DATE},
    {kTime, Id::TIME},
    {kTimestamp, Id::TIMESTAMP},
    {kTimestampTz, Id::TIMESTAMP_TZ},
    {kTimestampNs, Id::TIMESTAMP_NS},
    {kString, Id::VARCHAR},
    {kUuid, Id::UUID},
    {kBinary, Id::BLOB},
    // Where a type comes again, its first pair decides.
    {kFixed, Id::BLOB},
    {kInt, Id::SQLNULL},
    {kUnknown, Id::SQLNULL},
    {kInt, Id::TINYINT},
    {kInt, Id::SMALLINT},
    {kInt, Id::UTINYINT},
    {kInt, Id::USMALLINT},
    {kLong, Id::UINTEGER},
    {kTimestamp, Id::TIMESTAMP_SEC},
    {kTimestamp, Id::TIMESTAMP_MS},
};

db::Value nested_to_duckdb(const Type& type, const Value::List& items) {
  db::vector<db::Value> values;
  db::vector<db::Value> keys;
  for (size_t i = 0; i < items.size(); ++i) {
    const bool is_key = type.id == kMap && i % 2 == 0;
    (is_key ? keys : values)
        .push_back(to_duckdb(type.fields[i % type.fields.size()].type, items[i]));
  }
  if (type.id == kStruct) return db::Value::STRUCT(to_duckdb(type), std::move(values));
  const db::LogicalType first = to_duckdb(type.fields[0].type);
  if (type.id == kList) return db::Value::LIST(first, std::move(values));
  return db::Value::MAP(first, to_duckdb(type.fields[1].type), std::move(keys), std::move(values));
}

// The narrowest type that holds it exactly, as for a number written in a query.
db::Value number_to_duckdb(const std::string& text) {
  if (const auto whole = parse_number<int32_t>(text)) return db::Value::INTEGER(*whole);
  if (const auto whole = parse_number<int64_t>(text)) return db::Value::BIGINT(*whole);
  const bool is_whole = text.find_first_not_of("-0123456789") == text.npos;
  return db::Value(text).DefaultCastAs(is_whole && text.size() < 39 ? Id::HUGEINT : Id::DOUBLE);
}

}  // namespace

db::LogicalType to_duckdb(const Type& type) {
  for (const auto& [ours, theirs] : kAlike) {
    if (ours == type.id) return theirs;
  }
  switch (type.id) {
    case kVariant: return variant_type();
    case kTimestampTzNs: return timestamptz_ns_type();
    case kGeometry:
    case kGeography: return geospatial_to_duckdb(type);
    case kList: return db::LogicalType::LIST(to_duckdb(type.fields[0].type));
    case kMap:
      return db::LogicalType::MAP(to_duckdb(type.fields[0].type), to_duckdb(type.fields[1].type));
    case kStruct: {
      db::child_list_t<db::LogicalType> children;
      for (const Field& field : type.fields)
        children.emplace_back(field.name, to_duckdb(field.type));
      if (!children.empty()) return db::LogicalType::STRUCT(std::move(children));
      break;
    }
    case kDecimal:
      if (type.scale <= type.precision) return db::LogicalType::DECIMAL(type.precision, type.scale);
      break;
    default: break;
  }
  fail(kUnsupported, "the type {} is not supported in SQL", type.to_string());
}

db::Value to_duckdb(const Type& type, const Value& value) {
  if (value.is_null()) return db::Value(to_duckdb(type));
  if (type.is_nested()) return nested_to_duckdb(type, value.list());
  switch (type.id) {
    case kVariant:
      return db::Value::STRUCT(variant_type(), {db::Value::BLOB_RAW(value.list().at(0).bytes()),
                                                db::Value::BLOB_RAW(value.list().at(1).bytes())});
    case kGeometry:
    case kGeography: {
      db::Value wkb = db::Value::BLOB_RAW(value.bytes());
      wkb.Reinterpret(to_duckdb(type));
      return wkb;
    }
    case kInt: return db::Value::INTEGER(static_cast<int32_t>(value.integer()));
    case kLong: return db::Value::BIGINT(value.integer());
    case kFloat: return db::Value::FLOAT(static_cast<float>(value.real()));
    case kDouble: return db::Value::DOUBLE(value.real());
    case kDate: return db::Value::DATE(db::date_t(static_cast<int32_t>(value.integer())));
    case kTimestamp: return db::Value::TIMESTAMP(db::timestamp_t(value.integer()));
    case kTimestampTz: return db::Value::TIMESTAMPTZ(db::timestamp_tz_t(value.integer()));
    case kTimestampNs:
    case kTimestampTzNs: {
      db::Value moment = db::Value::TIMESTAMPNS(db::timestamp_ns_t(value.integer()));
      moment.Reinterpret(to_duckdb(type));
      return moment;
    }
    case kFixed:
    case kBinary: return db::Value::BLOB_RAW(value.bytes());
    default: return db::Value(format_value(type, value)).DefaultCastAs(to_duckdb(type));
  }
}

db::Value to_duckdb(const Literal& literal) {
  switch (literal.kind) {
    case Literal::Kind::kNull: return db::Value();
    case Literal::Kind::kBoolean: return db::Value::BOOLEAN(literal.text == "true");
    case Literal::Kind::kNumber: return number_to_duckdb(literal.text);
    case Literal::Kind::kText: return {literal.text};
    default: return to_duckdb(literal.type, literal.value);
  }
}

Type from_duckdb(const db::LogicalType& type) {
  if (is_variant(type) || type.id() == Id::VARIANT) return kVariant;
  if (auto shape = geospatial_from_duckdb(type)) return std::move(*shape);
  if (type.id() == Id::TIMESTAMP_NS && type.HasAlias()) return kTimestampTzNs;
  for (const auto& [ours, theirs] : kAlike) {
    if (theirs == type.id()) return ours;
  }
  const auto unnamed = [](const db::LogicalType& inner) {
    return Field{.type = from_duckdb(inner)};
  };
  switch (type.id()) {
    case Id::DECIMAL:
      return Type::decimal(db::DecimalType::GetWidth(type), db::DecimalType::GetScale(type));
    case Id::UBIGINT: return Type::decimal(20, 0);
    case Id::HUGEINT: return Type::decimal(38, 0);
    case Id::LIST: return Type::list_of(unnamed(db::ListType::GetChildType(type)));
    case Id::ARRAY: return Type::list_of(unnamed(db::ArrayType::GetChildType(type)));
    case Id::MAP:
      return Type::map_of(unnamed(db::MapType::KeyType(type)),
                          unnamed(db::MapType::ValueType(type)));
    case Id::STRUCT: {
      Fields fields;
      for (const auto& [name, inner] : db::StructType::GetChildTypes(type)) {
        fields.push_back({.name = name.empty() ? str("col{}", fields.size() + 1) : name,
                          .type = from_duckdb(inner)});
      }
      return Type::struct_of(std::move(fields));
    }
    default: return kString;
  }
}

std::optional<Literal> from_duckdb(const db::Value& value) {
  if (value.IsNull()) return Literal();
  const Type type = from_duckdb(value.type());
  if (is_geospatial(type)) return std::nullopt;
  if (value.type().IsIntegral() || type.id == kDecimal || type.id == kUuid) {
    const auto parsed = parse_value(type, value.ToString());
    return parsed ? std::optional(Literal(type, *parsed)) : std::nullopt;
  }
  switch (value.type().id()) {
    case Id::BOOLEAN: return Literal(value.GetValueUnsafe<bool>());
    case Id::FLOAT: return Literal(type, double{value.GetValueUnsafe<float>()});
    case Id::DOUBLE: return Literal(type, value.GetValueUnsafe<double>());
    case Id::VARCHAR:
    case Id::BLOB: return Literal(type, db::StringValue::Get(value));
    case Id::DATE:
      if (!db::Value::IsFinite(value.GetValueUnsafe<db::date_t>())) return std::nullopt;
      return Literal(type, value.GetValueUnsafe<int32_t>());
    case Id::TIME:
    case Id::TIMESTAMP:
    case Id::TIMESTAMP_TZ:
    case Id::TIMESTAMP_NS: {
      const auto ticks = value.GetValueUnsafe<int64_t>();
      const bool is_past_day = type.id == kTime && ticks > range_of(type).second;  // 24:00:00
      if (is_past_day || !db::Value::IsFinite(db::timestamp_t(ticks))) return std::nullopt;
      return Literal(type, ticks);
    }
    default: return std::nullopt;
  }
}

bool try_cast(db::ClientContext& context, db::Vector& source, db::Vector& result, db::idx_t rows,
              std::string& problem) {
  db::GetCastFunctionInput input(context);
  db::BoundCastInfo cast =
      db::CastFunctionSet::Get(context).GetCastFunction(source.GetType(), result.GetType(), input);
  db::CastLocalStateParameters state_parameters(context, cast.cast_data);
  const auto state = cast.init_local_state ? cast.init_local_state(state_parameters) : nullptr;
  db::CastParameters parameters(cast.cast_data.get(), false, &problem, state.get());
  if (!state) return cast.function(source, result, rows, parameters);
  db::Vector borrowing(result.GetType(), rows);
  const bool all_fit = cast.function(source, borrowing, rows, parameters);
  db::VectorOperations::Copy(borrowing, result, rows, 0, 0);
  return all_fit;
}

Type map_primitives(Type type, const std::function<Type(const Type&)>& change) {
  if (!type.is_nested()) return change(type);
  for (Field& field : type.fields) field.type = map_primitives(std::move(field.type), change);
  return type;
}

std::string SqlEngine::spelling_of(const Type& type) { return to_duckdb(type).ToString(); }

}  // namespace nunatak
