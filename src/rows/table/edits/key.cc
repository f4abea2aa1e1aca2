#include "rows/table/edits/key.h"

#include <arrow/builder.h>

#include "kernel/base/text.h"
#include "kernel/types/reserved_fields.h"
#include "kernel/types/traits.h"
#include "kernel/types/value_text.h"
#include "rows/arrow/arrow_types.h"
#include "rows/arrow/cells.h"
#include "rows/arrow/projection.h"

namespace nunatak {

Key::Key(const Schema& schema, const std::vector<std::string>& names, const arrow::Schema& source)
    : ids(names.empty() ? schema.identifier_field_ids : std::vector<int>()) {
  for (const std::string& name : names) ids.push_back(resolve_name(schema.fields, name).back()->id);
  if (ids.empty()) fail(kInvalidArgument, "give a key, since the table has no identifier fields");
  const Fields given = from_arrow(source);
  for (const int id : ids) {
    const FieldPath path = find_path(schema.fields, id);
    const std::string name = excerpt(dotted_name(path));
    const Type& type = path.back()->type;
    if (is_repeated(path) || is_floating(type) || !is_scalar(type)) {
      fail(kInvalidArgument,
           "{} cannot be part of a key, which holds no float, double or nested value", name);
    }
    if (std::ranges::count(ids, id) > 1) fail(kInvalidArgument, "the key has {} twice", name);
    std::vector<std::string> parts;
    for (const Field* step : path) parts.push_back(step->name);
    if (find_path(given, parts).empty()) {
      fail(kInvalidArgument, "the rows lack the key column {}", name);
    }
    select(fields, path);
  }
}

RowKeys Key::of(const Batch& batch, const Fields& batch_fields) const {
  return {key_columns(batch, batch_fields, ids), batch->num_rows()};
}

std::string Key::describe(const Batch& batch, const Fields& batch_fields, int64_t row) const {
  std::vector<std::string> parts;
  for (const int id : ids) {
    const FieldPath path = find_path(fields, id);
    const Value value = value_at(*column_by_id(batch, batch_fields, id), row);
    parts.push_back(
        str("{} = {}", printable(dotted_name(path)),
            value.is_null() ? "NULL" : excerpt(format_value(path.back()->type, value))));
  }
  return join(parts, ", ");
}

void KeyFilter::add(const Batch& batch, const Fields& fields) {
  for (size_t i = 0; i < values_.size(); ++i)
    values_[i].add(*column_by_id(batch, fields, key_.ids[i]));
}

Predicate KeyFilter::finish(const Fields& fields) && {
  std::vector<Predicate> conditions;
  conditions.reserve(values_.size());
  for (size_t i = 0; i < values_.size(); ++i)
    conditions.push_back(std::move(values_[i]).filter(find_path(fields, key_.ids[i])));
  return Predicate::combine(false, std::move(conditions));
}

std::vector<int64_t> row_ids_of(const Batch& batch, const Fields& fields) {
  std::vector<int64_t> ids(batch->num_rows(), -1);
  if (find_field(fields, reserved::kRowId) == nullptr) return ids;
  const auto stored =
      std::static_pointer_cast<arrow::Int64Array>(column_by_id(batch, fields, reserved::kRowId));
  for (int64_t row = 0; row < batch->num_rows(); ++row) {
    if (stored->IsValid(row)) ids[row] = stored->Value(row);
  }
  return ids;
}

Batch with_row_ids(const Batch& batch, const std::vector<int64_t>& ids) {
  std::vector<uint8_t> known(ids.size());
  std::ranges::transform(ids, known.begin(), [](int64_t id) { return id >= 0; });
  arrow::Int64Builder builder;
  check(builder.AppendValues(ids.data(), std::ssize(ids), known.data()));
  return unwrap(batch->AddColumn(batch->num_columns(), to_arrow(reserved::row_id()),
                                 unwrap(builder.Finish())));
}

}  // namespace nunatak
