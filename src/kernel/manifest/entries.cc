#include "kernel/manifest/entries.h"

#include <algorithm>

#include "kernel/base/error.h"
#include "kernel/base/text.h"
#include "kernel/types/reserved_fields.h"
#include "kernel/types/values.h"

namespace nunatak {
namespace {

constexpr std::string_view kFormatNames[] = {"PARQUET", "ORC", "AVRO", "PUFFIN"};

}  // namespace

FileFormat parse_file_format(std::string_view name) {
  for (size_t i = 0; i < std::size(kFormatNames); ++i) {
    if (equals_ignoring_case(name, kFormatNames[i])) return static_cast<FileFormat>(i);
  }
  fail(kUnsupported, "the file format {} is not supported", excerpt(name));
}

std::string_view name_of(FileFormat format) { return kFormatNames[static_cast<int>(format)]; }

std::string DataFile::identity() const {
  return is_deletion_vector() ? path + '\0' + std::to_string(content_offset.value_or(0)) : path;
}

std::string DataFile::partition_key() const {
  std::string key;
  append_identity(key, spec_id);
  for (const Value& value : partition) append_identity(key, value);
  return key;
}

ColumnMetrics DataFile::metrics_of(int field_id) const {
  const auto found = std::ranges::lower_bound(metrics, field_id, {}, &ColumnMetrics::field_id);
  return found != metrics.end() && found->field_id == field_id ? *found : ColumnMetrics{field_id};
}

std::optional<std::string> DataFile::target() const {
  if (content != Content::kPositionDeletes) return std::nullopt;
  if (referenced_data_file) return referenced_data_file;
  const ColumnMetrics paths = metrics_of(reserved::kDeletedPath);
  return paths.lower == paths.upper ? paths.lower : std::nullopt;
}

void ManifestFile::count(const ManifestEntry& entry) {
  Counts& counts = entry.status == EntryStatus::kAdded      ? added
                   : entry.status == EntryStatus::kExisting ? existing
                                                            : deleted;
  ++counts.files;
  if (__builtin_add_overflow(counts.rows, std::max<int64_t>(entry.file.record_count, 0),
                             &counts.rows)) {
    fail(kCorrupt, "the row counts of a manifest overflow");
  }
}

}  // namespace nunatak
