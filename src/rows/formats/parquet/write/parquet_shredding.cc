#include "rows/formats/parquet/write/parquet_shredding.h"

#include <set>

#include "kernel/base/text.h"
#include "kernel/types/values.h"
#include "kernel/types/variant/variant_builder.h"
#include "rows/arrow/arrow_types.h"
#include "rows/arrow/cells.h"

namespace nunatak {
namespace {

using enum TypeId;

// As in Java, but for the depth: a file of ours nests no deeper than a schema may.
constexpr int kMaxFields = 300;
constexpr size_t kMaxFieldsSeen = 1000;
constexpr int kMaxDepth = 8;
constexpr int64_t kMinPercentOfRows = 10;

Field part(std::string name, Type type, bool is_required = false) {
  return {.id = -1, .name = std::move(name), .type = std::move(type), .required = is_required};
}

template <typename Visit>
void each_variant(const arrow::Array& column, int64_t rows, Visit visit) {
  const auto& variants = static_cast<const arrow::StructArray&>(column);
  const auto& metadata = static_cast<const arrow::BinaryArray&>(*variants.field(0));
  const auto& values = static_cast<const arrow::BinaryArray&>(*variants.field(1));
  for (int64_t row = 0; row < rows; ++row) {
    if (variants.IsNull(row)) {
      visit(std::string_view(), nullptr);
      continue;
    }
    const VariantKeys keys(metadata.GetView(row));
    const VariantView view(keys, values.GetView(row));
    view.validate();
    visit(metadata.GetView(row), &view);
  }
}

// What the sample has at one path.
class Shape {
 public:
  void add(const VariantView& view, int depth) {
    if (view.is_null() || view.is_array() || (view.is_object() && depth == kMaxDepth)) return;
    const Type type = view.is_object() ? Type(kStruct) : view.primitive().type;
    ++counts_[{type.id, type.scale}];
    for (uint32_t i = 0; view.is_object() && i < view.size(); ++i) {
      const std::string key(view.key(i));
      if (!key.empty() && (fields_.contains(key) || fields_.size() < kMaxFieldsSeen))
        fields_[key].add(view.item(i), depth + 1);
    }
  }

  // `value` and `typed_value`, for its most common type. Empty if it is too rare.
  Fields parts(int64_t rows, int& fields_left) const {
    const auto most = std::ranges::max_element(counts_, {}, [](auto& one) { return one.second; });
    if (most == counts_.end() || most->second * 100 < rows * kMinPercentOfRows) return {};
    const auto [id, scale] = most->first;
    Type type = id == kDecimal ? Type::decimal(scale <= 18 ? 18 : 38, scale) : Type(id);
    std::set<std::string> taken;  // DuckDB renames a column whose name differs only in case.
    for (const auto& [key, field] : fields_) {
      if (id != kStruct || fields_left <= 0) break;
      if (taken.contains(to_lower(key))) continue;
      const Fields inner = field.parts(rows, fields_left);
      if (inner.empty()) continue;
      taken.insert(to_lower(key));
      type.fields.push_back(part(key, Type::struct_of(inner), true));
      --fields_left;
    }
    if (id == kStruct && type.fields.empty()) return {};
    return {part("value", kBinary), part("typed_value", std::move(type))};
  }

 private:
  std::map<std::pair<TypeId, int>, int64_t> counts_;  // By type and scale.
  std::map<std::string, Shape> fields_;
};

bool fits(const VariantView::Primitive& found, const Type& type) {
  if (found.type.id != type.id) return false;
  if (type.id != kDecimal) return true;
  const Int128 limit = power_of_ten(type.precision);
  return found.type.scale == type.scale && found.value.unscaled() > -limit &&
         found.value.unscaled() < limit;
}

// Fills the last two children of `group`. A null `view` is a field that the object lacks.
void shred(const VariantView* view, const Type& type, arrow::ArrayBuilder& group) {
  auto& rest = static_cast<arrow::BinaryBuilder&>(*group.child(group.num_children() - 2));
  arrow::ArrayBuilder& typed = *group.child(group.num_children() - 1);
  if (view != nullptr && view->is_object() && type.id == kStruct) {
    check(static_cast<arrow::StructBuilder&>(typed).Append());
    std::vector<bool> is_filled(type.fields.size());
    const auto fill = [&](size_t i, const VariantView* item) {
      arrow::ArrayBuilder& field = *typed.child(static_cast<int>(i));
      check(static_cast<arrow::StructBuilder&>(field).Append());
      shred(item, type.fields[i].type.fields[1].type, field);
      is_filled[i] = true;
    };
    std::string others;
    VariantContainer object(others);
    for (uint32_t i = 0; i < view->size(); ++i) {
      const VariantView item = view->item(i);
      const size_t at =
          std::ranges::lower_bound(type.fields, view->key(i), std::less(), &Field::name) -
          type.fields.begin();
      if (at == type.fields.size() || type.fields[at].name != view->key(i)) {
        others += item.bytes();
        object.end_item(view->key(i), view->key_id(i));
      } else if (is_filled[at]) {
        fail(kCorrupt, "invalid variant: an object has a key twice");
      } else {
        fill(at, &item);
      }
    }
    for (size_t i = 0; i < is_filled.size(); ++i) {
      if (!is_filled[i]) fill(i, nullptr);
    }
    if (others.empty()) return check(rest.AppendNull());
    object.close_object();
    return check(rest.Append(others));
  }
  if (view != nullptr && !view->is_object() && !view->is_array()) {
    if (const VariantView::Primitive found = view->primitive(); fits(found, type)) {
      append_value(typed, found.value);
      return check(rest.AppendNull());
    }
  }
  check(view != nullptr ? rest.Append(view->bytes()) : rest.AppendNull());
  check(typed.AppendNull());
}

ArrayPtr shredded(const Fields& parts, const arrow::Array& column) {
  const auto builder = unwrap(arrow::MakeBuilder(to_arrow(Type::struct_of(parts))));
  auto& rows = static_cast<arrow::StructBuilder&>(*builder);
  each_variant(column, column.length(), [&](std::string_view metadata, const VariantView* view) {
    if (view == nullptr) return check(rows.AppendNull());
    check(rows.Append());
    check(static_cast<arrow::BinaryBuilder&>(*rows.child(0)).Append(metadata));
    shred(view, parts.back().type, rows);
  });
  return unwrap(builder->Finish());
}

}  // namespace

Fields with_shredding(Fields fields, const Batch& sample, int64_t rows) {
  rows = std::min(rows, sample->num_rows());
  for (int i = 0; i < std::ssize(fields); ++i) {
    if (fields[i].type.id != kVariant) continue;
    Shape shape;
    int64_t present = 0;
    each_variant(*sample->column(i), rows, [&](std::string_view, const VariantView* view) {
      present += view != nullptr;
      if (view != nullptr) shape.add(*view, 0);
    });
    int fields_left = kMaxFields;
    Fields& parts = fields[i].type.fields = shape.parts(present, fields_left);
    if (!parts.empty()) parts.insert(parts.begin(), part("metadata", kBinary, true));
  }
  return fields;
}

Batch shredded(const Fields& fields, const Batch& batch) {
  arrow::ArrayVector columns = batch->columns();
  for (size_t i = 0; i < fields.size(); ++i) {
    if (fields[i].type.id == kVariant && !fields[i].type.fields.empty())
      columns[i] = shredded(fields[i].type.fields, *columns[i]);
  }
  return batch_with_types_of(std::move(columns), batch->schema(), batch->num_rows());
}

}  // namespace nunatak
