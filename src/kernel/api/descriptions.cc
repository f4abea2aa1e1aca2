#include "kernel/api/descriptions.h"

#include <algorithm>

#include "kernel/base/error.h"
#include "kernel/catalog/loaded_table.h"
#include "kernel/io/path.h"
#include "kernel/metadata/encryption.h"
#include "kernel/types/reserved_fields.h"
#include "kernel/types/value_text.h"
#include "kernel/types/values.h"

namespace nunatak::kernel {
namespace {

void check_partition(const TableMetadata& table, const DataFile& file) {
  const PartitionSpec& spec = table.spec(file.spec_id);
  refuse_if(file.partition.size() != spec.fields.size(),
            "it needs a value for each field of its partition spec");
  const Fields fields = table.partition_fields(spec);
  for (size_t i = 0; i < fields.size(); ++i) {
    if (file.partition[i].is_null() || is_of_type(file.partition[i], fields[i].type)) continue;
    fail(kInvalidArgument, "its value for {} is not of type {}", fields[i].name,
         fields[i].type.to_string());
  }
}

void check_metrics(const TableMetadata& table, const ColumnMetrics& metrics) {
  const FieldPath path = table.find_in_any_schema(metrics.field_id);
  refuse_if(path.empty(), "the table has no such field");
  const Type& type = path.back()->type;
  refuse_if(
      std::min({metrics.values.value_or(0), metrics.nulls.value_or(0), metrics.nans.value_or(0)}) <
              0 ||
          metrics.nulls.value_or(0) > metrics.values.value_or(INT64_MAX) - metrics.nans.value_or(0),
      "its counts do not add up");
  if (!is_scalar(type)) return;
  const auto decoded = [&](const std::optional<std::string>& bytes) {
    if (!bytes) return Value();
    Value bound = decode_bound(type, *bytes);
    refuse_if(!is_of_type(bound, type) || is_nan(bound), "a bound is not a value of its type");
    return bound;
  };
  const Value lower = decoded(metrics.lower);
  const Value upper = decoded(metrics.upper);
  refuse_if(!lower.is_null() && !upper.is_null() && compare(lower, upper) > 0,
            "its lower bound is above its upper");
}

void check_vector(const Table& table, const DataFile& vector, const ScanTask* target) {
  refuse_if(target == nullptr || !vector.referenced_data_file || !vector.content_offset ||
                !vector.content_size,
            "a deletion vector must have its data file, offset and size");
  const std::vector<int64_t> positions = deleted_positions(table, vector);
  refuse_if(std::ssize(positions) != vector.record_count, "its count is not that of its positions");
  for (const DataFile* earlier : target->deletes()) {
    if (!earlier->target()) continue;
    refuse_if(earlier->is_deletion_vector()
                  ? !std::ranges::includes(positions, deleted_positions(table, *earlier))
                  : vector.record_count < earlier->record_count,
              "it lacks positions that were deleted before");
  }
}

}  // namespace

void refuse_if(bool is_wrong, std::string_view problem) {
  if (is_wrong) fail(kInvalidArgument, "{}", problem);
}

bool is_of_type(const Value& value, const Type& type) {
  if (type.id == TypeId::kBoolean) return value.is<bool>();
  if (is_floating(type)) return value.is<double>();
  if (type.id == TypeId::kUuid) return value.is<std::string>() && value.bytes().size() == 16;
  if (!is_stored_as_number(type)) return value.is<std::string>();
  const bool is_decimal = type.id == TypeId::kDecimal;
  if (is_decimal ? !value.is<Int128>() : !value.is<int64_t>()) return false;
  const Int128 number = is_decimal ? value.unscaled() : value.integer();
  const auto [lowest, highest] = range_of(type);
  return number >= lowest && number <= highest;
}

DataFile checked(const Table& table, DataFile file, const ScanTask* target) {
  const TableMetadata& metadata = table.impl().metadata();
  refuse_if(is_local(file.path) && !local_path(file.path).starts_with('/'),
            "its path must be absolute");
  refuse_if(file.record_count < 0, "its rows must be counted");
  refuse_if(table.impl().context.io->open(file.path)->size() != file.size_bytes,
            "its size is not as described");
  refuse_if(metadata.properties.contains(kMasterKeyProperty) && !file.key_metadata,
            "the table is encrypted, and it is not");
  check_partition(metadata, file);
  const auto is_column = [&](int id) {
    return find_field(metadata.schema().fields, id) != nullptr;
  };
  if (file.content == Content::kEqualityDeletes)
    refuse_if(file.equality_ids.empty() || !std::ranges::all_of(file.equality_ids, is_column),
              "its equality ids must be those of columns");
  // Otherwise a compaction that landed meanwhile would bring the rows back.
  refuse_if(file.content == Content::kPositionDeletes && target == nullptr,
            "the data files that it applies to must be in `deleted_from`, and in its partition");
  if (file.is_deletion_vector()) check_vector(table, file, target);

  std::ranges::sort(file.metrics, {}, &ColumnMetrics::field_id);
  for (const ColumnMetrics& metrics : file.metrics) {
    if (metrics.field_id >= reserved::kLowestId) continue;
    at_place(str("field {}", metrics.field_id), [&] { check_metrics(metadata, metrics); });
  }
  file.first_row_id.reset();
  return file;
}

}  // namespace nunatak::kernel
