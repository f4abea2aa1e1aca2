#include "rows/arrow/projection.h"

#include <arrow/array/concatenate.h>
#include <arrow/compute/cast.h>
#include <arrow/util/bitmap_ops.h>

#include "kernel/base/text.h"
#include "kernel/types/geospatial/geometry.h"
#include "rows/arrow/arrow_types.h"
#include "rows/arrow/cells.h"
#include "rows/arrow/compact_arrays.h"
#include "rows/arrow/convert.h"
#include "rows/arrow/encoded_columns.h"

namespace nunatak {
namespace {

using enum TypeId;

// The least of a column that still says which of its rows are null.
SourceColumn thinnest(const SourceColumn& column) {
  SourceColumn thin{column.id, column.name, column.nesting, column.index};
  for (const SourceColumn& child : column.children) {
    thin.children.push_back(thinnest(child));
    if (column.nesting == kStruct) break;
  }
  return thin;
}

SourceColumn select_column(const SourceColumn& column, const Field& field) {
  if (column.nesting != field.type.id) return column;
  SourceColumn chosen = thinnest(column);
  if (column.nesting == kStruct) {
    SourceColumns children = select_columns(column.children, field.type.fields);
    if (!children.empty()) chosen.children = std::move(children);
    return chosen;
  }
  for (size_t i = 0; i < column.children.size(); ++i) {
    chosen.children[i] = select_column(column.children[i], field.type.fields.at(i));
  }
  return chosen;
}

SourceColumns match_names(const arrow::FieldVector& source, const Fields& target,
                          bool by_position) {
  SourceColumns columns;
  for (const auto& given : source) {
    const Field* field = by_position ? &target[columns.size()] : find_child(target, given->name());
    if (field == nullptr) {
      fail(kInvalidArgument, "the table has no column {}{}", excerpt(given->name()),
           suggestion(given->name(), names_of(target)));
    }
    if (std::ranges::count(columns, field->id, &SourceColumn::id) > 0) {
      fail(kInvalidArgument, "the column {} is given twice", excerpt(field->name));
    }
    SourceColumn& column = columns.emplace_back(field->id, field->name);
    const arrow::FieldVector children = children_of(*given->type());
    if (is_geospatial(field->type)) {
      at_place("column " + excerpt(field->name), [&] {
        if (const auto crs = declared_crs(*given)) check_same_crs(*crs, field->type);
      });
    }
    if (field->type.id == kString && given->type()->storage_id() == arrow::Type::FIXED_SIZE_BINARY)
      column.is_uuid = from_arrow(*given).type.id == kUuid;
    if (children.empty() || !field->type.is_nested()) continue;
    column.nesting = from_arrow(*given).type.id;
    if (column.nesting != field->type.id) continue;
    column.children = at_place("column " + excerpt(field->name), [&] {
      return match_names(children, field->type.fields, column.nesting != kStruct);
    });
  }
  return columns;
}

// Arrow's cast keeps a view's offsets, which need not ascend.
template <typename List, typename View>
ArrayPtr list_from_view(ArrayPtr view) {
  // FromListView looks for the nulls of a slice in the wrong place.
  if (view->offset() > 0) view = unwrap(arrow::Concatenate({view}));
  return unwrap(List::FromListView(static_cast<const View&>(*view), arrow::default_memory_pool()));
}

bool hides_values_under_nulls(const arrow::ListArray& list) {
  for (int64_t row = 0; row < list.length() && list.null_count() > 0; ++row) {
    if (list.IsNull(row) && list.value_length(row) > 0) return true;
  }
  return false;
}

ArrayPtr without_hidden_values(const arrow::ListArray& list) {
  const auto builder = unwrap(arrow::MakeBuilderExactIndex(list.type()));
  check(builder->AppendArraySlice(*list.data(), 0, list.length()));
  return unwrap(builder->Finish());
}

// Without an offset, and with no values but those of its own rows that are not null.
ArrayPtr compact_list(ArrayPtr array, ErrorCode code) {
  if (array->type_id() == arrow::Type::LIST_VIEW) {
    array = list_from_view<arrow::ListArray, arrow::ListViewArray>(array);
  } else if (array->type_id() == arrow::Type::LARGE_LIST_VIEW) {
    array = list_from_view<arrow::LargeListArray, arrow::LargeListViewArray>(array);
  }
  if (array->type_id() != arrow::Type::LIST && array->type_id() != arrow::Type::MAP) {
    array = unwrap(arrow::compute::Cast(*array, arrow::list(array->type()->field(0))), code);
  }
  const auto& list = static_cast<const arrow::ListArray&>(*array);
  if (hides_values_under_nulls(list)) return without_hidden_values(list);
  const bool compact = list.offset() == 0 && list.value_offset(0) == 0 &&
                       list.value_offset(list.length()) == list.values()->length();
  return compact ? array : unwrap(arrow::Concatenate({array}));
}

ArrayPtr without_validity(const ArrayPtr& array) {
  if (array->null_count() == 0) return array;
  const auto data = array->data()->Copy();
  data->buffers[0] = nullptr;
  data->null_count = 0;
  return arrow::MakeArray(data);
}

ArrayPtr one_value_dictionary(const Value& text, int64_t length) {
  return std::make_shared<arrow::DictionaryArray>(arrow::dictionary(arrow::int32(), arrow::utf8()),
                                                  constant_array(kInt, 0, length),
                                                  constant_array(kString, text, 1));
}

}  // namespace

SourceColumns columns_of(const Fields& fields) {
  SourceColumns columns;
  for (const Field& field : fields) {
    columns.push_back({.id = field.id,
                       .name = field.name,
                       .nesting = field.type.is_nested() ? field.type.id : kUnknown,
                       .children = columns_of(field.type.fields)});
  }
  return columns;
}

const SourceColumn* find_column(const SourceColumns& columns, int id) {
  for (const SourceColumn& column : columns) {
    if (column.id == id) return &column;
    if (const SourceColumn* inner = find_column(column.children, id)) return inner;
  }
  return nullptr;
}

bool has_any_id(const SourceColumns& columns) {
  return std::ranges::any_of(columns, [](const SourceColumn& column) {
    return column.id != SourceColumn::kNoId || has_any_id(column.children);
  });
}

void apply_name_mapping(SourceColumns& columns, const NameMapping& mapping) {
  for (SourceColumn& column : columns) {
    const MappedField* mapped = find_mapped(mapping, column.name);
    if (mapped == nullptr) continue;
    column.id = mapped->id.value_or(SourceColumn::kNoId);
    if (column.nesting == kList) column.children[0].name = "element";
    if (column.nesting == kMap) {
      column.children[0].name = "key";
      column.children[1].name = "value";
    }
    apply_name_mapping(column.children, mapped->fields);
  }
}

SourceColumns select_columns(const SourceColumns& columns, const Fields& fields) {
  SourceColumns chosen;
  for (const SourceColumn& column : columns) {
    const auto field = std::ranges::find(fields, column.id, &Field::id);
    if (field == fields.end() || field->type.id == kUnknown) continue;
    chosen.push_back(select_column(column, *field));
  }
  return chosen;
}

Projection::Projection(SourceColumns source, Fields target, std::map<int, Value> constants)
    : source_(std::move(source)),
      target_(std::move(target)),
      constants_(std::move(constants)),
      schema_(to_arrow(target_)) {}

Projection Projection::by_name(const arrow::Schema& source, Fields target) {
  SourceColumns columns = match_names(source.fields(), target, false);
  Projection projection(std::move(columns), std::move(target));
  projection.incoming_ = true;
  projection.error_code_ = kInvalidArgument;
  return projection;
}

Projection Projection::between(const Fields& source, Fields target) {
  Projection projection(columns_of(source), std::move(target));
  projection.changes_nothing_ = source == projection.target_;
  projection.error_code_ = kInvalidArgument;
  return projection;
}

Batch Projection::apply(const Batch& batch) const {
  if (changes_nothing_) return batch;
  const int64_t rows = batch->num_rows();
  return arrow::RecordBatch::Make(
      schema_, rows, project(source_, batch->columns(), target_, schema_->fields(), rows, 0));
}

Batch Projection::apply_keeping_compact(const Batch& batch) const {
  if (changes_nothing_) return batch;
  const int64_t rows = batch->num_rows();
  return batch_with_types_of(
      project(source_, batch->columns(), target_, schema_->fields(), rows, 0, true), schema_, rows);
}

arrow::ArrayVector Projection::project(const SourceColumns& source,
                                       const arrow::ArrayVector& arrays, const Fields& target,
                                       const arrow::FieldVector& types, int64_t length,
                                       int64_t excused_nulls, bool keeps_compact) const {
  if (arrays.size() != source.size())
    fail(error_code_, "the rows do not have their schema's columns");
  arrow::ArrayVector projected;
  size_t guess = 0;  // Columns mostly come in the schema's order.
  for (const Field& field : target) {
    const auto& type = types[projected.size()]->type();
    if (guess >= source.size() || source[guess].id != field.id) {
      guess = std::ranges::find(source, field.id, &SourceColumn::id) - source.begin();
    }
    try {
      ArrayPtr array;
      if (const auto constant = constants_.find(field.id); constant != constants_.end()) {
        const bool repeats_text =
            keeps_compact && field.type.id == kString && !constant->second.is_null();
        array = repeats_text ? one_value_dictionary(constant->second, length)
                             : constant_array(field.type, constant->second, length);
      } else if (guess == source.size()) {
        const Value value = incoming_ ? write_default_of(field) : initial_default_of(field);
        if (field.required && value.is_null() && length > excused_nulls) {
          fail(error_code_, "it is required, but is missing and has no default");
        }
        array = constant_array(field.type, value, length);
      } else if (keeps_compact && !is_encoded(field.type) &&
                 is_compact_form(*arrays[guess], *type)) {
        array = arrays[guess];
      } else if (array = plain_array(arrays[guess]);
                 source[guess].nesting == field.type.id && field.type.is_nested()) {
        array = project_nested(source[guess], array, field, type, keeps_compact);
      } else if (source[guess].is_uuid) {
        array = uuids_as_text(array);
      } else if (is_encoded(field.type)) {
        array = convert_encoded(keeps_compact ? expanded(array) : array, field.type, incoming_,
                                error_code_);
      } else {
        array = convert(array, field.type, incoming_, error_code_);
      }
      if (field.required && array->null_count() > excused_nulls) {
        fail(error_code_, "it is required, but holds a null");
      }
      projected.push_back(field.required ? without_validity(array) : array);
    } catch (const std::exception&) {
      rethrow_at("column " + excerpt(field.name), error_code_);
    }
    ++guess;
  }
  return projected;
}

ArrayPtr Projection::project_nested(const SourceColumn& source, ArrayPtr array, const Field& target,
                                    const std::shared_ptr<arrow::DataType>& type,
                                    bool keeps_compact) const {
  if (target.type.id == kStruct) {
    // Flattened fields are null wherever the struct is, which excuses that many nulls.
    const auto fields = unwrap(static_cast<const arrow::StructArray&>(*array).Flatten());
    const auto children = project(source.children, fields, target.type.fields, type->fields(),
                                  array->length(), array->null_count(), keeps_compact);
    std::shared_ptr<arrow::Buffer> validity;
    if (array->null_count() > 0) {
      validity = unwrap(arrow::internal::CopyBitmap(arrow::default_memory_pool(),
                                                    array->null_bitmap_data(), array->offset(),
                                                    array->length()));
    }
    const auto data =
        arrow::ArrayData::Make(type, array->length(), {validity}, array->null_count());
    for (const ArrayPtr& child : children) data->child_data.push_back(child->data());
    if (keeps_compact) data->type = struct_type_for(type, data->child_data);
    return arrow::MakeArray(data);
  }

  array = compact_list(std::move(array), error_code_);
  const ArrayPtr& values = static_cast<const arrow::ListArray&>(*array).values();
  // Elements, keys and values are known by their place, with or without an id.
  SourceColumns inner = source.children;
  for (size_t i = 0; i < inner.size(); ++i) inner[i].id = target.type.fields.at(i).id;
  const bool is_map = target.type.id == kMap;
  const auto children = project(
      inner,
      is_map ? static_cast<arrow::StructArray&>(*values).fields() : arrow::ArrayVector{values},
      target.type.fields, children_of(*type), values->length(), 0);
  const auto data = array->data()->Copy();
  data->type = type;
  data->child_data[0] =
      is_map ? arrow::StructArray(type->field(0)->type(), values->length(), children).data()
             : children[0]->data();
  return arrow::MakeArray(data);
}

}  // namespace nunatak
