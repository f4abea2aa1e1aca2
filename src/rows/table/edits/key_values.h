#pragma once

#include "kernel/expr/predicate.h"
#include "rows/formats/metrics.h"

namespace nunatak {

// Learns a filter that every value of one key column passes: the values themselves while they are
// few, since scattered keys then still rule out the files between them, and their range after that.
class KeyValues {
 public:
  void add(const arrow::Array& column);
  Predicate filter(const FieldPath& column) &&;

 private:
  ColumnTally tally_;
  std::vector<Value> values_;
  bool is_few_ = true;
};

// The same for whole rows, by their first few columns that could be keys.
class RowValues {
 public:
  explicit RowValues(Fields columns);

  // The batch begins with those columns.
  void add(const Batch& batch);
  Predicate filter() &&;

 private:
  Fields columns_;
  std::map<int, KeyValues> values_;  // By the column's place.
};

}  // namespace nunatak
