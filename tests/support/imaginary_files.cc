#include "support/imaginary_files.h"

#include <algorithm>

#include "kernel/types/reserved_fields.h"
#include "kernel/types/transforms.h"
#include "kernel/types/values.h"

namespace nunatak::test {
namespace {

size_t position_of(const TableMetadata& table, int field_id) {
  const Fields& fields = table.schema().fields;
  return std::ranges::find(fields, field_id, &Field::id) - fields.begin();
}

ColumnMetrics measure(const Field& field, size_t position, const std::vector<Row>& rows,
                      size_t bound_length) {
  ColumnMetrics metrics{.field_id = field.id, .values = std::ssize(rows), .nulls = 0};
  if (is_floating(field.type)) metrics.nans = 0;
  Value lower;
  Value upper;
  for (const Row& row : rows) {
    const Value& value = row.at(position);
    if (value.is_null() || is_nan(value)) {
      ++*(value.is_null() ? metrics.nulls : metrics.nans);
      continue;
    }
    if (lower.is_null() || bound_less(value, lower)) lower = value;
    if (upper.is_null() || bound_less(upper, value)) upper = value;
  }
  if (lower.is_null()) return metrics;
  metrics.lower = encode_bound(field.type, truncate_lower_bound(field.type, lower, bound_length));
  upper = truncate_upper_bound(field.type, upper, bound_length);
  if (!upper.is_null()) metrics.upper = encode_bound(field.type, upper);
  return metrics;
}

DataFile file_beside(const DataFile& target, std::string path, int64_t count) {
  return {.content = Content::kPositionDeletes,
          .path = std::move(path),
          .spec_id = target.spec_id,
          .partition = target.partition,
          .record_count = count,
          .size_bytes = 100};
}

}  // namespace

std::vector<Value> partition_of(const TableMetadata& table, const PartitionSpec& spec,
                                const Row& row) {
  std::vector<Value> partition;
  for (const PartitionField& field : spec.fields) {
    const size_t source = position_of(table, field.source_id);
    partition.push_back(
        apply_transform(field.transform, table.schema().fields.at(source).type, row.at(source)));
  }
  return partition;
}

DataFile data_file(const TableMetadata& table, std::string path, const std::vector<Row>& rows,
                   size_t bound_length) {
  DataFile file{.path = std::move(path),
                .spec_id = table.default_spec_id,
                .partition = partition_of(table, table.spec(), rows.at(0)),
                .record_count = std::ssize(rows),
                .size_bytes = 100 * std::ssize(rows)};
  for (size_t i = 0; i < rows[0].size(); ++i) {
    file.metrics.push_back(measure(table.schema().fields.at(i), i, rows, bound_length));
  }
  std::ranges::sort(file.metrics, {}, &ColumnMetrics::field_id);
  return file;
}

DataFile equality_deletes(const TableMetadata& table, const PartitionSpec& spec, std::string path,
                          std::vector<int> field_ids, const std::vector<Row>& rows) {
  DataFile file{.content = Content::kEqualityDeletes,
                .path = std::move(path),
                .spec_id = spec.id,
                .partition = partition_of(table, spec, rows.at(0)),
                .record_count = std::ssize(rows),
                .size_bytes = 100,
                .equality_ids = std::move(field_ids)};
  for (const int id : file.equality_ids) {
    const size_t position = position_of(table, id);
    file.metrics.push_back(measure(table.schema().fields.at(position), position, rows, 16));
  }
  std::ranges::sort(file.metrics, {}, &ColumnMetrics::field_id);
  return file;
}

DataFile position_deletes(std::string path, const std::vector<DataFile>& targets, int64_t count) {
  DataFile file = file_beside(targets.at(0), std::move(path), count);
  const auto [first, last] = std::ranges::minmax_element(targets, {}, &DataFile::path);
  file.metrics = {{.field_id = reserved::kDeletedPath, .lower = first->path, .upper = last->path}};
  return file;
}

DataFile deletion_vector(std::string path, int64_t offset, const DataFile& target, int64_t count) {
  DataFile file = file_beside(target, std::move(path), count);
  file.format = FileFormat::kPuffin;
  file.referenced_data_file = target.path;
  file.content_offset = offset;
  file.content_size = 40;
  return file;
}

}  // namespace nunatak::test
