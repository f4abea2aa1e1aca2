#include "rows/maintenance/checks/check_files.h"

#include "kernel/base/text.h"
#include "kernel/manifest/manifest_list.h"
#include "kernel/plan/file_stats.h"
#include "kernel/types/geospatial/bounding_box.h"
#include "kernel/types/transforms.h"
#include "kernel/types/value_text.h"
#include "kernel/types/values.h"
#include "rows/arrow/arrow_types.h"
#include "rows/arrow/cells.h"
#include "rows/arrow/encoded_columns.h"
#include "rows/deletes/delete_files.h"
#include "rows/maintenance/file_survey.h"

namespace nunatak {
namespace {

using Warnings = std::vector<std::string>;

// What the file has of these fields.
Fields stored_part(Fields fields, const SourceColumns& columns) {
  std::erase_if(fields, [&](const Field& field) {
    return field.type.id == TypeId::kUnknown ||
           std::ranges::count(columns, field.id, &SourceColumn::id) == 0;
  });
  return fields;
}

// Writers choose different boxes around one geography, so only a value wholly outside is wrong.
void compare_boxes(const FieldPath& path, const arrow::Array& shapes, const DataFile& file) {
  const Type& type = path.back()->type;
  const ColumnStats claimed = stats_from_metrics(type, true, -1, file.metrics_of(path.back()->id));
  const BoundingBox bounds = BoundingBox::between(type, claimed.lower, claimed.upper);
  for (int64_t row = 0; row < shapes.length() && !bounds.is_empty(); ++row) {
    if (shapes.IsNull(row)) continue;
    const Value shape = value_at(shapes, row);
    const BoundingBox box = BoundingBox::of(type, shape.bytes());
    if (box.is_empty() || box.meets(bounds)) continue;
    fail(kCorrupt, "its column {} holds {}, outside the bounds in its manifest",
         excerpt(dotted_name(path)), excerpt(format_value(type, shape)));
  }
}

void compare_metrics(const FieldPath& path, const ColumnTally& tally, const DataFile& file) {
  const Type& type = path.back()->type;
  const ColumnMetrics metrics = file.metrics_of(path.back()->id);
  const auto refuse = [&](std::string_view problem) {
    fail(kCorrupt, "its column {} {}", excerpt(dotted_name(path)), problem);
  };
  const auto compare_count = [&](const char* noun, const std::optional<int64_t>& recorded,
                                 int64_t found) {
    if (recorded.value_or(found) != found)
      refuse(str("has {} {}, but its manifest says {}", found, noun, *recorded));
  };
  // Writers differ on whether a null struct's fields count.
  if (path.size() == 1) {
    compare_count("nulls", metrics.nulls, tally.nulls);
    compare_count("values", metrics.values, tally.values);
  }
  if (is_floating(type)) compare_count("NaNs", metrics.nans, tally.nans);
  const ColumnStats claimed = stats_from_metrics(type, path.size() > 1, -1, metrics);
  for (const Value& value : {tally.lower, tally.upper}) {
    if (value.is_null()) continue;
    // As pruning would judge it, with its allowances for other writers' habits.
    const Condition is_value{.op = Expression::Op::kIn, .type = type, .values = {value}};
    if (judge(is_value, claimed) != Match::kNone) continue;
    refuse(str("holds {}, outside the bounds in its manifest", excerpt(format_value(type, value))));
  }
}

void compare_partition(const FileSurvey& survey, const TableMetadata& table, const DataFile& file,
                       Warnings& warnings) {
  const PartitionSpec& spec = table.spec(file.spec_id);
  for (size_t i = 0; i < spec.fields.size(); ++i) {
    const ColumnTally& tally = survey.partitions[i];
    const Value& recorded = file.partition[i];
    if (tally.values == 0 || survey.partition_value(i) == recorded) continue;
    const std::string problem =
        str("its rows do not all lie in its partition of {}", excerpt(spec.fields[i].name));
    // Old versions of Java rounded times before 1970 up. Readers allow for that.
    const Transform::Kind kind = spec.fields[i].transform.kind;
    const bool is_known_slip = kind >= Transform::Kind::kYear && kind <= Transform::Kind::kHour &&
                               tally.nulls == 0 && !recorded.is_null() && recorded.integer() <= 0 &&
                               tally.lower.integer() == recorded.integer() - 1 &&
                               tally.upper.integer() <= recorded.integer();
    if (!is_known_slip) fail(kCorrupt, "{}", problem);
    warnings.push_back(problem);
  }
}

void check_rows(const StoredFile& stored, const TableMetadata& table, const Schema& schema,
                const DataFile& file, Warnings& warnings) {
  const Fields fields = stored_part(schema.fields, stored.columns());
  std::map<int, ColumnTally> tallies;
  std::vector<FieldPath> shapes;
  std::optional<Projection> as_incoming;  // Which looks into variants and geometries.
  walk(fields, [&](const FieldPath& path) {
    const Field& field = *path.back();
    if (is_encoded(field.type) && !as_incoming) {
      as_incoming = Projection::by_name(*to_arrow(fields), fields);
    }
    if (is_repeated(path) || !find_column(stored.columns(), field.id)) return;
    if (is_scalar(field.type)) tallies[field.id] = {};
    if (is_geospatial(field.type)) shapes.push_back(path);
  });
  const FileSurvey survey(stored, fields, table.spec(file.spec_id), {}, [&](const Batch& batch) {
    for (auto& [id, tally] : tallies) tally.add(*column_by_id(batch, fields, id));
    if (as_incoming) as_incoming->apply(batch);
    for (const FieldPath& path : shapes) {
      compare_boxes(path, *column_by_id(batch, fields, path.back()->id), file);
    }
  });
  for (const auto& [id, tally] : tallies) compare_metrics(find_path(fields, id), tally, file);
  compare_partition(survey, table, file, warnings);
}

void check_positions(const Context& context, const DataFile& file) {
  const std::optional<std::string> target = file.target();
  read_position_deletes(context, file, [&](std::string_view path, int64_t) {
    if (target && path != target)
      fail(kCorrupt, "it deletes from {}, but its manifest says only from {}", printable(path),
           *target);
  });
}

// Other writers have recorded wrong sizes for sound files. We record only what we measure, so if a
// file of ours differs inside as well, it has been replaced.
void refuse_if_replaced(const StoredFile& stored, const TableMetadata& table,
                        const ManifestEntry& entry) {
  const Snapshot* adder = table.find_snapshot(entry.snapshot_id);
  if (adder == nullptr || text_property(adder->summary, "engine-name") != kEngineName) return;
  for (const auto& [id, size] : stored.reader().column_sizes()) {
    const int64_t recorded = entry.file.metrics_of(id).size.value_or(size);
    if (recorded == size) continue;
    fail(kCorrupt, "it is not the file that was committed: column {} takes {} bytes, not {}", id,
         size, recorded);
  }
}

}  // namespace

Warnings check_file(const Context& context, const TableMetadata& table, const Schema& schema,
                    const ManifestEntry& entry, int64_t size, bool deep) {
  const DataFile& file = entry.file;
  Warnings warnings;
  const bool is_suspect = size != file.size_bytes;
  if (is_suspect)
    warnings.push_back(str("it has {} bytes, but its manifest says {}", size, file.size_bytes));
  if (!deep && !is_suspect) return warnings;
  if (file.is_deletion_vector()) {
    read_vector(context, file);
    return warnings;
  }
  const StoredFile stored(context, file,
                          file.content == Content::kPositionDeletes ? nullptr : &table);
  if (file.record_count >= 0 && stored.row_count() != file.record_count) {
    warnings.push_back(
        str("it has {} rows, but its manifest says {}", stored.row_count(), file.record_count));
  }
  if (deep && file.content == Content::kPositionDeletes) check_positions(context, file);
  for (const int id : file.equality_ids) {
    if (find_column(stored.columns(), id) == nullptr)
      fail(kCorrupt, "it lacks its key column {}", id);
  }
  if (file.content == Content::kData) {
    std::vector<int> counted;
    for (const ColumnMetrics& column : file.metrics) {
      if (column.values > 0 && column.values != column.nulls) counted.push_back(column.field_id);
    }
    stored.require_columns(counted, table, file.spec_id);
  }
  if (deep && file.content != Content::kPositionDeletes)
    check_rows(stored, table, schema, file, warnings);
  if (is_suspect) refuse_if_replaced(stored, table, entry);
  return warnings;
}

}  // namespace nunatak
