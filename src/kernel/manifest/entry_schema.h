// Manifest entries as rows of an Iceberg schema, for writing manifests and for metadata tables.
#pragma once

#include "kernel/manifest/entries.h"

namespace nunatak {

namespace entry_id {
enum : int {
  kStatus = 0,
  kSnapshotId = 1,
  kDataFile = 2,
  kSequenceNumber = 3,
  kFileSequenceNumber = 4,
  kFilePath = 100,
  kFileFormat = 101,
  kPartition = 102,
  kRecordCount = 103,
  kFileSize = 104,
  kBlockSize = 105,
  kColumnSizes = 108,
  kValueCounts = 109,
  kNullCounts = 110,
  kLowerBounds = 125,
  kUpperBounds = 128,
  kKeyMetadata = 131,
  kSplitOffsets = 132,
  kContent = 134,
  kEqualityIds = 135,
  kNanCounts = 137,
  kSortOrderId = 140,
  kSpecId = 141,
  kFirstRowId = 142,
  kReferencedDataFile = 143,
  kContentOffset = 144,
  kContentSize = 145,
};
}  // namespace entry_id

Fields data_file_fields(int format_version, Fields partition);
Fields entry_fields(int format_version, Fields data_file);

// The entry's value for any field of those schemas. The partition is taken by position.
Value entry_value(const ManifestEntry& entry, const Field& field);

template <typename T>
Value or_null(const std::optional<T>& value) {
  return value ? Value(*value) : Value();
}

}  // namespace nunatak
