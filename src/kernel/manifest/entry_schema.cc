#include "kernel/manifest/entry_schema.h"

#include <algorithm>

namespace nunatak {
namespace {

using enum TypeId;
using namespace entry_id;

Type map_by_field_id(int key_id, TypeId value_type) {
  return Type::map_of({key_id, "", kInt}, {key_id + 1, "", value_type, true});
}

template <typename T>
Value metric_map(const DataFile& file, std::optional<T> ColumnMetrics::* metric) {
  Value::List pairs;
  pairs.reserve(2 * file.metrics.size());
  for (const ColumnMetrics& column : file.metrics) {
    if (!(column.*metric)) continue;
    pairs.emplace_back(column.field_id);
    pairs.emplace_back(*(column.*metric));
  }
  // As in Java, a file whose values were not counted has no empty maps, only absent ones.
  const auto is_counted = [](const ColumnMetrics& column) { return column.values.has_value(); };
  const bool absent = pairs.empty() && std::ranges::none_of(file.metrics, is_counted);
  return absent ? Value() : Value(std::move(pairs));
}

template <typename T>
Value list_or_null(const std::vector<T>& items) {
  return items.empty() ? Value() : Value(Value::List(items.begin(), items.end()));
}

}  // namespace

Fields data_file_fields(int format_version, Fields partition) {
  Fields fields;
  const auto add = [&](bool present, Field field) {
    if (present) fields.push_back(std::move(field));
  };
  add(format_version > 1, {kContent, "content", kInt, true});
  add(true, {kFilePath, "file_path", kString, true});
  add(true, {kFileFormat, "file_format", kString, true});
  add(true, {kPartition, "partition", Type::struct_of(std::move(partition)), true});
  add(true, {kRecordCount, "record_count", kLong, true});
  add(true, {kFileSize, "file_size_in_bytes", kLong, true});
  add(format_version == 1, {kBlockSize, "block_size_in_bytes", kLong, true});
  add(true, {kColumnSizes, "column_sizes", map_by_field_id(117, kLong)});
  add(true, {kValueCounts, "value_counts", map_by_field_id(119, kLong)});
  add(true, {kNullCounts, "null_value_counts", map_by_field_id(121, kLong)});
  add(true, {kNanCounts, "nan_value_counts", map_by_field_id(138, kLong)});
  add(true, {kLowerBounds, "lower_bounds", map_by_field_id(126, kBinary)});
  add(true, {kUpperBounds, "upper_bounds", map_by_field_id(129, kBinary)});
  add(true, {kKeyMetadata, "key_metadata", kBinary});
  add(true, {kSplitOffsets, "split_offsets", Type::list_of({133, "", kLong, true})});
  add(format_version > 1, {kEqualityIds, "equality_ids", Type::list_of({136, "", kInt, true})});
  add(true, {kSortOrderId, "sort_order_id", kInt});
  add(format_version > 2, {kFirstRowId, "first_row_id", kLong});
  add(format_version > 1, {kReferencedDataFile, "referenced_data_file", kString});
  add(format_version > 2, {kContentOffset, "content_offset", kLong});
  add(format_version > 2, {kContentSize, "content_size_in_bytes", kLong});
  return fields;
}

Fields entry_fields(int format_version, Fields data_file) {
  Fields fields{{kStatus, "status", kInt, true},
                {kSnapshotId, "snapshot_id", kLong, format_version == 1}};
  if (format_version > 1) {
    fields.push_back({kSequenceNumber, "sequence_number", kLong});
    fields.push_back({kFileSequenceNumber, "file_sequence_number", kLong});
  }
  fields.push_back({kDataFile, "data_file", Type::struct_of(std::move(data_file)), true});
  return fields;
}

Value entry_value(const ManifestEntry& entry, const Field& field) {
  const DataFile& file = entry.file;
  switch (field.id) {
    case kStatus: return static_cast<int>(entry.status);
    case kSnapshotId: return entry.snapshot_id;
    case kSequenceNumber:
      return entry.sequence_number == kUnassigned ? Value() : Value(entry.sequence_number);
    case kFileSequenceNumber: return or_null(entry.file_sequence_number);
    case kDataFile: {
      Value::List members;
      members.reserve(field.type.fields.size());
      for (const Field& member : field.type.fields) members.push_back(entry_value(entry, member));
      return Value(std::move(members));
    }
    case kContent: return static_cast<int>(file.content);
    case kFilePath: return file.path;
    case kFileFormat: return std::string(name_of(file.format));
    case kSpecId: return file.spec_id;
    case kPartition: return Value(file.partition);
    case kRecordCount: return file.record_count;
    case kFileSize: return file.size_bytes;
    case kBlockSize: return 64 << 20;  // Required in v1, and never used.
    case kColumnSizes: return metric_map(file, &ColumnMetrics::size);
    case kValueCounts: return metric_map(file, &ColumnMetrics::values);
    case kNullCounts: return metric_map(file, &ColumnMetrics::nulls);
    case kNanCounts: return metric_map(file, &ColumnMetrics::nans);
    case kLowerBounds: return metric_map(file, &ColumnMetrics::lower);
    case kUpperBounds: return metric_map(file, &ColumnMetrics::upper);
    case kKeyMetadata: return or_null(file.key_metadata);
    case kSplitOffsets: return list_or_null(file.split_offsets);
    case kEqualityIds: return list_or_null(file.equality_ids);
    case kSortOrderId: return or_null(file.sort_order_id);
    case kFirstRowId: return or_null(file.first_row_id);
    case kReferencedDataFile: return or_null(file.referenced_data_file);
    case kContentOffset: return or_null(file.content_offset);
    case kContentSize: return or_null(file.content_size);
    default: return {};
  }
}

}  // namespace nunatak
