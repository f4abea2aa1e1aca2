#include "rows/arrow/transform_column.h"

#include "kernel/base/text.h"
#include "kernel/types/transforms.h"
#include "rows/arrow/cells.h"
#include "rows/arrow/visit_column.h"

namespace nunatak {
namespace {

using Kind = Transform::Kind;

template <typename Builder, typename Compute>
ArrayPtr map_rows(const arrow::Array& source, Builder builder, Compute compute) {
  check(builder.Reserve(source.length()));
  const bool has_nulls = source.null_count() > 0;
  for (int64_t row = 0; row < source.length(); ++row) {
    const arrow::Status status =
        has_nulls && source.IsNull(row) ? builder.AppendNull() : builder.Append(compute(row));
    if (!status.ok()) check(status);
  }
  return unwrap(builder.Finish());
}

template <typename Get>
ArrayPtr transform_values(const Transform& transform, const Type& type, const arrow::Array& source,
                          Get get) {
  using T = decltype(get(0));
  const bool is_bucket = transform.kind == Kind::kBucket;
  if constexpr (std::is_same_v<T, std::string_view>) {
    if (is_bucket) {
      return map_rows(source, arrow::Int64Builder(),
                      [&](int64_t row) { return bucket_of_bytes(get(row), transform.width); });
    }
    return map_rows(source, arrow::BinaryBuilder(),
                    [&](int64_t row) { return truncate_bytes(type, get(row), transform.width); });
  } else if constexpr (std::is_same_v<T, Int128>) {
    const auto result = [&](int64_t row) { return apply_transform(transform, type, get(row)); };
    if (is_bucket) {
      return map_rows(source, arrow::Int64Builder(),
                      [&](int64_t row) { return result(row).integer(); });
    }
    return map_rows(source, arrow::Decimal128Builder(source.type()), [&](int64_t row) {
      const Int128 unscaled = result(row).unscaled();
      return arrow::Decimal128(static_cast<int64_t>(unscaled >> 64),
                               static_cast<uint64_t>(unscaled));
    });
  } else {
    return map_rows(source, arrow::Int64Builder(), [&](int64_t row) {
      return transform_integer(transform, type, static_cast<int64_t>(get(row)));
    });
  }
}

ArrayPtr transform_column(const Transform& transform, int source_id, const Batch& batch,
                          const Fields& fields) {
  if (transform.kind == Kind::kUnknown) {
    fail(kUnsupported, "writing with the transform {} is not supported",
         excerpt(transform.unknown_name));
  }
  const Field* field = find_field(fields, source_id);
  // Columns of type unknown, which are always null, are not stored.
  if (transform.kind == Kind::kVoid || field == nullptr) {
    return constant_array(TypeId::kLong, {}, batch->num_rows());
  }
  ArrayPtr source = column_by_id(batch, fields, source_id);
  if (transform.kind == Kind::kIdentity) return source;
  if (!applies_to(transform, field->type)) {
    fail(kInvalidArgument, "the transform {} does not apply to the column {}",
         transform.to_string(), excerpt(field->name));
  }
  return visit_column(
      *source, [&](auto get) { return transform_values(transform, field->type, *source, get); });
}

}  // namespace

std::vector<KeyColumn> partition_columns(const PartitionSpec& spec, const Batch& batch,
                                         const Fields& fields) {
  std::vector<KeyColumn> columns;
  columns.reserve(spec.fields.size());
  for (const PartitionField& field : spec.fields) {
    columns.push_back({transform_column(field.transform, field.source_id, batch, fields)});
  }
  return columns;
}

std::vector<KeyColumn> sort_columns(const SortOrder& order, const Batch& batch,
                                    const Fields& fields) {
  std::vector<KeyColumn> columns;
  columns.reserve(order.fields.size());
  for (const SortField& field : order.fields) {
    columns.push_back({transform_column(field.transform, field.source_id, batch, fields),
                       field.descending, field.nulls_first});
  }
  return columns;
}

}  // namespace nunatak
