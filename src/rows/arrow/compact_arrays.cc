#include "rows/arrow/compact_arrays.h"

#include "kernel/base/bytes.h"

namespace nunatak {
namespace {

using Id = arrow::Type;

template <typename From, typename To>
ArrayPtr with_width(const arrow::Array& decimals, std::shared_ptr<arrow::DataType> type) {
  const auto data = decimals.data()->Copy();
  const int64_t end = data->offset + data->length;
  std::shared_ptr<arrow::Buffer> values = unwrap(arrow::AllocateBuffer(end * sizeof(To)));
  const auto* const from = data->GetValues<char>(1, 0);
  auto* const to = values->mutable_data_as<To>();
  for (int64_t i = data->offset; i < end; ++i)
    to[i] = static_cast<To>(load_little_endian<From>(from + i * sizeof(From)));
  data->type = std::move(type);
  data->buffers[1] = std::move(values);
  return arrow::MakeArray(data);
}

std::shared_ptr<arrow::DataType> wide_type(const arrow::DataType& narrow) {
  const auto& decimal = static_cast<const arrow::DecimalType&>(narrow);
  return arrow::decimal128(decimal.precision(), decimal.scale());
}

ArrayPtr with_expanded_fields(const ArrayPtr& array) {
  const auto data = array->data()->Copy();
  for (auto& field : data->child_data) field = expanded(arrow::MakeArray(field))->data();
  data->type = struct_type_for(data->type, data->child_data);
  return data->type == array->type() ? array : arrow::MakeArray(data);
}

}  // namespace

bool is_compact_form(const arrow::Array& array, const arrow::DataType& type) {
  if (array.type_id() == Id::DECIMAL32 || array.type_id() == Id::DECIMAL64)
    return wide_type(*array.type())->Equals(type);
  const auto* coded = dynamic_cast<const arrow::DictionaryType*>(array.type().get());
  return coded != nullptr && coded->index_type()->id() == Id::INT32 &&
         arrow::is_binary_like(type.id()) && coded->value_type()->id() == type.id() &&
         array.data()->dictionary->GetNullCount() == 0;
}

ArrayPtr expanded(const ArrayPtr& array) {
  switch (array->type_id()) {
    case Id::DICTIONARY: return look_up(*array->data());
    case Id::DECIMAL32: return with_width<int32_t, Int128>(*array, wide_type(*array->type()));
    case Id::DECIMAL64: return with_width<int64_t, Int128>(*array, wide_type(*array->type()));
    case Id::STRUCT: return with_expanded_fields(array);
    default: return array;
  }
}

std::shared_ptr<arrow::DataType> narrow_type(const std::shared_ptr<arrow::DataType>& type) {
  const auto* decimal = dynamic_cast<const arrow::Decimal128Type*>(type.get());
  if (decimal == nullptr || decimal->precision() > 18) return type;
  return arrow::smallest_decimal(decimal->precision(), decimal->scale());
}

ArrayPtr narrowed(const ArrayPtr& array) {
  const auto type = narrow_type(array->type());
  if (type == array->type()) return array;
  return type->id() == Id::DECIMAL32 ? with_width<Int128, int32_t>(*array, type)
                                     : with_width<Int128, int64_t>(*array, type);
}

std::shared_ptr<arrow::DataType> struct_type_for(const std::shared_ptr<arrow::DataType>& type,
                                                 const arrow::ArrayDataVector& fields) {
  arrow::FieldVector changed;
  for (size_t i = 0; i < fields.size(); ++i) {
    if (fields[i]->type->Equals(*type->fields()[i]->type())) continue;
    if (changed.empty()) changed = type->fields();
    changed[i] = changed[i]->WithType(fields[i]->type);
  }
  return changed.empty() ? type : arrow::struct_(changed);
}

}  // namespace nunatak
