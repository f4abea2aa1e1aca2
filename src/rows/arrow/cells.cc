#include "rows/arrow/cells.h"

#include "rows/arrow/arrow_types.h"
#include "rows/arrow/compact_arrays.h"
#include "rows/arrow/visit_column.h"

namespace nunatak {
namespace {

using Id = arrow::Type;

template <typename Builder>
Builder& as(arrow::ArrayBuilder& builder) {
  return static_cast<Builder&>(builder);
}

arrow::Status append_fixed(arrow::FixedSizeBinaryBuilder& builder, std::string_view bytes) {
  if (std::ssize(bytes) == builder.byte_width()) return builder.Append(bytes);
  return arrow::Status::Invalid("a value has ", bytes.size(), " bytes, not ", builder.byte_width());
}

arrow::Status append_present(arrow::ArrayBuilder& builder, const arrow::DataType& type,
                             const Value& value) {
  switch (type.id()) {
    case Id::NA: return builder.AppendNull();
    case Id::BOOL: return as<arrow::BooleanBuilder>(builder).Append(value.boolean());
    case Id::INT32: return as<arrow::Int32Builder>(builder).Append(from_value<int32_t>(value));
    case Id::DATE32: return as<arrow::Date32Builder>(builder).Append(from_value<int32_t>(value));
    case Id::INT64: return as<arrow::Int64Builder>(builder).Append(value.integer());
    case Id::TIME64: return as<arrow::Time64Builder>(builder).Append(value.integer());
    case Id::TIMESTAMP: return as<arrow::TimestampBuilder>(builder).Append(value.integer());
    case Id::FLOAT: return as<arrow::FloatBuilder>(builder).Append(from_value<float>(value));
    case Id::DOUBLE: return as<arrow::DoubleBuilder>(builder).Append(value.real());
    case Id::STRING:
    case Id::BINARY: return as<arrow::BinaryBuilder>(builder).Append(value.bytes());
    case Id::FIXED_SIZE_BINARY:
      return append_fixed(as<arrow::FixedSizeBinaryBuilder>(builder), value.bytes());
    case Id::DECIMAL128: {
      const Int128 unscaled = value.unscaled();
      return append_fixed(as<arrow::FixedSizeBinaryBuilder>(builder),
                          {reinterpret_cast<const char*>(&unscaled), sizeof unscaled});
    }
    default: return arrow::Status::NotImplemented("values of Arrow type ", type.name());
  }
}

void append_typed(arrow::ArrayBuilder& builder, const arrow::DataType& type, const Value& value) {
  if (value.is_null()) return check(builder.AppendNull());
  if (!arrow::is_nested(type.id())) return check(append_present(builder, type, value));
  const Value::List& items = value.list();
  const arrow::FieldVector& fields =
      (type.id() == Id::MAP ? *type.field(0)->type() : type).fields();
  if (type.id() == Id::STRUCT) {
    check(as<arrow::StructBuilder>(builder).Append());
    for (int i = 0; i < type.num_fields(); ++i) {
      append_typed(*builder.child(i), *fields[i]->type(), items.at(i));
    }
  } else if (type.id() == Id::LIST) {
    auto& list = as<arrow::ListBuilder>(builder);
    check(list.Append());
    for (const Value& item : items) append_typed(*list.value_builder(), *fields[0]->type(), item);
  } else {
    auto& map = as<arrow::MapBuilder>(builder);
    check(map.Append());
    for (size_t i = 0; i < items.size(); ++i) {
      append_typed(i % 2 == 0 ? *map.key_builder() : *map.item_builder(), *fields[i % 2]->type(),
                   items[i]);
    }
  }
}

}  // namespace

Value value_at(const arrow::Array& array, int64_t row) {
  if (array.IsNull(row)) return {};
  if (!arrow::is_nested(array.type_id())) {
    return visit_column(array, [&](auto get) { return to_value(get(row)); });
  }
  Value::List items;
  if (array.type_id() == Id::STRUCT) {
    for (const ArrayPtr& field : static_cast<const arrow::StructArray&>(array).fields()) {
      items.push_back(value_at(*field, row));
    }
    return Value(std::move(items));
  }
  const auto& list = static_cast<const arrow::ListArray&>(array);
  for (int64_t i = list.value_offset(row); i < list.value_offset(row + 1); ++i) {
    Value item = value_at(*list.values(), i);
    if (array.type_id() == Id::LIST) {
      items.push_back(std::move(item));
    } else {
      items.insert(items.end(), item.list().begin(), item.list().end());
    }
  }
  return Value(std::move(items));
}

void append_value(arrow::ArrayBuilder& builder, const Value& value) {
  append_typed(builder, *builder.type(), value);
}

ArrayPtr constant_array(const Type& type, const Value& value, int64_t length) {
  const auto arrow_type = to_arrow(type);
  const auto builder = unwrap(arrow::MakeBuilder(arrow_type));
  if (value.is_null()) {
    // Unlike MakeArrayOfNull, it puts no nulls in a struct's required fields.
    check(builder->AppendNulls(length));
    return unwrap(builder->Finish());
  }
  for (int64_t i = 0; i < (type.is_nested() ? length : 1); ++i)
    append_typed(*builder, *arrow_type, value);
  ArrayPtr built = unwrap(builder->Finish());
  if (type.is_nested()) return built;
  return unwrap(arrow::MakeArrayFromScalar(*unwrap(built->GetScalar(0)), length));
}

Batch make_batch(const std::shared_ptr<arrow::Schema>& schema,
                 const std::vector<Value::List>& rows) {
  arrow::ArrayVector columns;
  for (const auto& field : schema->fields()) {
    const auto builder = unwrap(arrow::MakeBuilder(field->type()));
    for (const Value::List& row : rows)
      append_typed(*builder, *field->type(), row.at(columns.size()));
    columns.push_back(unwrap(builder->Finish()));
  }
  return arrow::RecordBatch::Make(schema, std::ssize(rows), std::move(columns));
}

ArrayPtr column_by_id(const Batch& batch, const Fields& fields, int id) {
  ArrayPtr column;
  const Fields* level = &fields;
  for (const Field* step : find_path(fields, id)) {
    const int index = static_cast<int>(step - level->data());
    column = !column ? batch->column(index)
                     : unwrap(static_cast<arrow::StructArray&>(*column).GetFlattenedField(index));
    level = &step->type.fields;
  }
  if (!column) fail(kNotFound, "the rows have no column with id {}", id);
  return expanded(column);
}

}  // namespace nunatak
