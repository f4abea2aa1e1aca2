// How a table lays out its rows: partitioning and sort order.
#pragma once

#include <string>
#include <vector>

#pragma GCC visibility push(default)
namespace nunatak {

struct Transform {
  enum class Kind { kIdentity, kBucket, kTruncate, kYear, kMonth, kDay, kHour, kVoid, kUnknown };

  std::string to_string() const;  // In the spec's spelling, such as "bucket[16]".
  bool operator==(const Transform&) const = default;

  Kind kind = Kind::kIdentity;
  int width = 0;  // Number of buckets, or width of truncation.
  std::string unknown_name;
};

struct PartitionField {
  int source_id = 0;
  int field_id = 0;
  std::string name;
  Transform transform;
  std::vector<int> more_source_ids;  // Of an unknown transform with several arguments.

  bool operator==(const PartitionField&) const = default;
};

struct PartitionSpec {
  int id = 0;
  std::vector<PartitionField> fields;

  bool is_unpartitioned() const;  // No fields, or only void ones.
  bool operator==(const PartitionSpec&) const = default;
};

struct SortField {
  int source_id = 0;
  Transform transform;
  bool descending = false;
  bool nulls_first = true;
  std::vector<int> more_source_ids;

  bool operator==(const SortField&) const = default;
};

struct SortOrder {
  int id = 0;
  std::vector<SortField> fields;

  bool operator==(const SortOrder&) const = default;
};

}  // namespace nunatak
#pragma GCC visibility pop
