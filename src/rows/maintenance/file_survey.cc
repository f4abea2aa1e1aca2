#include "rows/maintenance/file_survey.h"

#include "rows/arrow/transform_column.h"

namespace nunatak {

FileSurvey::FileSurvey(const StoredFile& file, const Fields& fields, const PartitionSpec& spec,
                       const std::map<int, Value>& constants,
                       const std::function<void(const Batch&)>& visit)
    : partitions(spec.fields.size()) {
  ReadRequest request{.wanted = fields};
  std::erase_if(request.wanted, [&](const Field& field) { return constants.contains(field.id); });
  request.columns = select_columns(file.columns(), request.wanted);
  const Projection projection(request.columns, fields, constants);
  for (size_t segment = 0; segment < file.segment_count(); ++segment) {
    file.read(segment, request, projection, [&](const Batch& batch, int64_t) {
      visit(batch);
      for (size_t i = 0; i < spec.fields.size(); ++i) {
        const PartitionField& field = spec.fields[i];
        if (field.transform.kind >= Transform::Kind::kVoid || !find_field(fields, field.source_id))
          continue;
        partitions[i].add(*partition_columns({0, {field}}, batch, fields)[0].values);
      }
    });
  }
}

std::optional<Value> FileSurvey::partition_value(size_t index) const {
  const ColumnTally& tally = partitions[index];
  if (tally.nulls == tally.values) return Value();
  if (tally.nans == tally.values) return std::numeric_limits<double>::quiet_NaN();
  const bool is_one = tally.nulls == 0 && tally.nans == 0 && tally.lower == tally.upper;
  return is_one ? std::optional(tally.lower) : std::nullopt;
}

}  // namespace nunatak
