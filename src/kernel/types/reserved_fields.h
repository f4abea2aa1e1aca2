// The columns that the spec reserves ids for.
#pragma once

#include "nunatak/schema.h"

namespace nunatak::reserved {

inline constexpr int kFile = 2147483646;
inline constexpr int kPosition = 2147483645;
inline constexpr int kSpecId = 2147483643;
inline constexpr int kPartition = 2147483642;
inline constexpr int kDeletedPath = 2147483546;
inline constexpr int kDeletedPosition = 2147483545;
inline constexpr int kDeletedRow = 2147483544;
inline constexpr int kChangeType = 2147483543;
inline constexpr int kChangeOrdinal = 2147483542;
inline constexpr int kCommitSnapshotId = 2147483541;
inline constexpr int kRowId = 2147483540;
inline constexpr int kLastUpdated = 2147483539;
inline constexpr int kLowestId = 2147483448;

inline Field file() { return {kFile, "_file", TypeId::kString, true}; }
inline Field position() { return {kPosition, "_pos", TypeId::kLong, true}; }
inline Field spec_id() { return {kSpecId, "_spec_id", TypeId::kInt, true}; }
inline Field partition(Type type) { return {kPartition, "_partition", std::move(type)}; }
inline Field row_id() { return {kRowId, "_row_id", TypeId::kLong}; }
inline Field last_updated() {
  return {kLastUpdated, "_last_updated_sequence_number", TypeId::kLong};
}
inline Field change_type() { return {kChangeType, "_change_type", TypeId::kString, true}; }
inline Field change_ordinal() { return {kChangeOrdinal, "_change_ordinal", TypeId::kInt, true}; }
inline Field commit_snapshot_id() {
  return {kCommitSnapshotId, "_commit_snapshot_id", TypeId::kLong, true};
}

// The schema of a position delete file.
inline std::vector<Field> position_delete() {
  return {{kDeletedPath, "file_path", TypeId::kString, true},
          {kDeletedPosition, "pos", TypeId::kLong, true}};
}

}  // namespace nunatak::reserved
