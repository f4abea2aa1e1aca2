// Any value becomes a variant, and a variant any value that it fits.

#include <duckdb/function/scalar/variant_utils.hpp>

#include "kernel/base/text.h"
#include "kernel/types/value_text.h"
#include "kernel/types/values.h"
#include "kernel/types/variant/variant_builder.h"
#include "sql/duckdb/types/duckdb_variant.h"

namespace nunatak {
namespace {

using Id = db::LogicalTypeId;

db::Value inside_own_variant(const db::Value& value) {
  db::Vector vector(value);
  db::RecursiveUnifiedVectorFormat format;
  db::Vector::RecursiveToUnifiedFormat(vector, 1, format);
  return db::VariantUtils::ConvertVariantToValue(db::UnifiedVariantVectorData(format), 0, 0);
}

void add(VariantBuilder& builder, const db::Value& value) {
  const db::LogicalType& type = value.type();
  if (value.IsNull()) return builder.add({}, {});
  if (type.IsJSONType()) return builder.add(Json::parse(db::StringValue::Get(value)));
  if (type.id() == Id::VARIANT) return add(builder, inside_own_variant(value));
  if (const auto shape = geospatial_from_duckdb(type)) {
    return builder.add(*shape, db::StringValue::Get(value));
  }
  if (type.id() == Id::STRUCT) {
    const auto& fields = db::StructValue::GetChildren(value);
    if (is_variant(type)) {
      return builder.add_variant(db::StringValue::Get(fields[0]), db::StringValue::Get(fields[1]));
    }
    const auto key_of = [&](size_t i) {
      const std::string& name = db::StructType::GetChildName(type, i);
      return name.empty() ? str("col{}", i + 1) : name;
    };
    return builder.add_object(fields.size(), key_of, [&](size_t i) { add(builder, fields[i]); });
  }
  if (type.id() == Id::MAP) {
    const auto& pairs = db::MapValue::GetChildren(value);
    return builder.add_object(
        pairs.size(),
        [&](size_t i) { return db::StructValue::GetChildren(pairs[i])[0].ToString(); },
        [&](size_t i) { add(builder, db::StructValue::GetChildren(pairs[i])[1]); });
  }
  if (type.id() == Id::LIST || type.id() == Id::ARRAY) {
    const auto& items = type.id() == Id::LIST ? db::ListValue::GetChildren(value)
                                              : db::ArrayValue::GetChildren(value);
    return builder.add_array(items.size(), [&](size_t i) { add(builder, items[i]); });
  }
  if (type.id() == Id::BOOLEAN) return builder.add(TypeId::kBoolean, value.GetValue<bool>());
  const auto literal = from_duckdb(value);
  literal ? builder.add(literal->type, literal->value)
          : builder.add(TypeId::kString, value.ToString());
}

bool any_to_variant(db::Vector& source, db::Vector& result, db::idx_t rows,
                    db::CastParameters& parameters) {
  const db::Vector flat = flat_copy(source, rows);
  return cast_rows(flat, result, rows, parameters, [&](db::idx_t row) {
    // Only the optimizer casts strictly: it would turn v::INT = 1 into a comparison of encodings.
    if (parameters.strict) fail(kInvalidArgument, "a value has more than one variant");
    VariantBuilder builder;
    add(builder, flat.GetValue(row));
    set_variant(result, row, builder.finish());
  });
}

// Null if DuckDB cannot hold it.
db::Value primitive_value(const VariantView& view) {
  const auto [type, value] = view.primitive();
  if (type.id == TypeId::kDecimal || type.id == TypeId::kTime) {
    const Int128 count = type.id == TypeId::kTime ? value.integer() : value.unscaled();
    if (count < range_of(type).first || count > range_of(type).second) return db::Value();
  }
  return to_duckdb(type, value);
}

// A struct takes the keys that it names, and nulls for those that are missing.
db::Value cast_value(db::ClientContext& context, std::string_view metadata, const VariantView& view,
                     const db::LogicalType& target) {
  if (is_variant(target)) {
    return to_duckdb(TypeId::kVariant,
                     Value(Value::List{std::string(metadata), std::string(view.bytes())}));
  }
  if (view.is_null()) return db::Value(target);
  const auto cast = [&](const VariantView& inner, const db::LogicalType& type) {
    return cast_value(context, metadata, inner, type);
  };
  db::vector<db::Value> items;
  db::Value value;
  if (view.is_array() && target.id() == Id::LIST) {
    const db::LogicalType& element = db::ListType::GetChildType(target);
    for (uint32_t i = 0; i < view.size(); ++i) items.push_back(cast(view.item(i), element));
    return db::Value::LIST(element, std::move(items));
  }
  if (view.is_object() && target.id() == Id::STRUCT) {
    for (const auto& [name, type] : db::StructType::GetChildTypes(target)) {
      const auto member = view.find(name);
      items.push_back(member ? cast(*member, type) : db::Value(type));
    }
    return db::Value::STRUCT(target, std::move(items));
  }
  if (view.is_object() && target.id() == Id::MAP) {
    const db::LogicalType& item = db::MapType::ValueType(target);
    db::vector<db::Value> keys;
    for (uint32_t i = 0; i < view.size(); ++i) {
      keys.emplace_back(std::string(view.key(i)));
      items.push_back(cast(view.item(i), item));
    }
    value = db::Value::MAP(Id::VARCHAR, item, std::move(keys), std::move(items));
  } else if (target.id() == Id::VARCHAR) {
    if (view.is_object() || view.is_array()) return {view.to_json()};
    const auto [type, primitive] = view.primitive();
    return {target.IsJSONType() ? view.to_json() : format_value(type, primitive)};
  } else if (!view.is_object() && !view.is_array() && !target.IsNested()) {
    value = primitive_value(view);
  }
  db::Value converted;
  std::string problem;
  if (value.IsNull() || !value.TryCastAs(context, target, converted, &problem) ||
      !problem.empty()) {
    fail(kInvalidArgument, "the variant {} cannot be cast to {}", excerpt(view.to_json()),
         target.ToString());
  }
  return converted;
}

// The usual casts, without a Value of DuckDB's for each row. False if it is not one of them.
bool set_directly(const VariantView& view, db::Vector& result, db::idx_t row) {
  if (view.is_object() || view.is_array() || result.GetType().HasAlias()) return false;
  const auto [type, value] = view.primitive();
  const auto set = [&]<typename T>(T cell) {
    db::FlatVector::GetData<T>(result)[row] = cell;
    return true;
  };
  switch (result.GetType().id()) {
    case Id::BOOLEAN: return type.id == TypeId::kBoolean && set(value.boolean());
    case Id::INTEGER: return type.id == TypeId::kInt && set(static_cast<int32_t>(value.integer()));
    case Id::BIGINT: return is_integer(type) && set(value.integer());
    case Id::DOUBLE: {
      if (is_floating(type)) return set(value.real());
      if (is_integer(type)) return set(static_cast<double>(value.integer()));
      // Both are exact as doubles, so their quotient is the nearest.
      const bool is_short = type.id == TypeId::kDecimal && type.scale <= 15 &&
                            value.unscaled() > -power_of_ten(15) &&
                            value.unscaled() < power_of_ten(15);
      return is_short && set(static_cast<double>(static_cast<int64_t>(value.unscaled())) /
                             static_cast<double>(static_cast<int64_t>(power_of_ten(type.scale))));
    }
    case Id::VARCHAR:
      return type.id == TypeId::kString && (set_bytes(result, row, value.bytes()), true);
    default: return false;
  }
}

bool variant_to_any(db::Vector& source, db::Vector& result, db::idx_t rows,
                    db::CastParameters& parameters) {
  db::ClientContext& context = *parameters.cast_data->Cast<CastContext>().context;
  const auto fill = [&](db::idx_t row, std::string_view metadata, const VariantView& view) {
    if (set_directly(view, result, row)) return;
    if (result.GetType().IsNested()) view.validate();
    result.SetValue(row, cast_value(context, metadata, view, result.GetType()));
  };
  return read_variants(source, result, rows, parameters, fill);
}

db::BoundCastInfo bind_variant_to_any(db::BindCastInput& input, const db::LogicalType&,
                                      const db::LogicalType&) {
  return {variant_to_any, db::make_uniq<CastContext>(input.context)};
}

// The shape under which DuckDB looks for casts of all types with this id.
db::LogicalType any_like(const db::LogicalType& type) {
  switch (type.id()) {
    case Id::STRUCT: return db::LogicalType::STRUCT({{"any", Id::ANY}});
    case Id::LIST: return db::LogicalType::LIST(Id::ANY);
    case Id::MAP: return db::LogicalType::MAP(Id::ANY, Id::ANY);
    case Id::ARRAY: return db::LogicalType::ARRAY(Id::ANY, db::optional_idx());
    case Id::VARIANT: return db::LogicalType::VARIANT();
    default: return type;
  }
}

}  // namespace

void register_variant_casts(db::ExtensionLoader& loader) {
  const db::LogicalType variant = variant_type();
  db::vector<db::LogicalType> others = db::LogicalType::AllTypes();
  others.insert(others.end(), {Id::VARIANT, Id::TIMESTAMP_NS, Id::TIMESTAMP_MS, Id::TIMESTAMP_SEC,
                               timestamptz_ns_type()});
  for (const db::LogicalType& other : others) {
    loader.RegisterCastFunction(any_like(other), variant, db::BoundCastInfo(any_to_variant));
    loader.RegisterCastFunction(variant, any_like(other), bind_variant_to_any);
  }
  // Else the casts for any struct would be found, and functions would not take variants.
  loader.RegisterCastFunction(variant, variant, db::BoundCastInfo(db::DefaultCasts::NopCast), 0);
}

}  // namespace nunatak
