// A batch's columns as Parquet's leaves: values, and the levels that say where they belong.
#pragma once

#include "kernel/types/fields.h"
#include "rows/arrow/batch.h"

namespace nunatak {

// The way from a top-level column down to one leaf. The fields must outlive it.
struct LeafPath {
  struct Step {
    const Field* field;
    int place;  // Among its parent's fields.
  };

  // In the order of the file's leaves. A variant's are its own parts, if it is shredded.
  static std::vector<LeafPath> all_of(const Fields& fields);
  const Field& leaf() const { return *steps.back().field; }

  std::vector<Step> steps;
};

struct LeafRows {
  LeafRows(const LeafPath& path, const Batch& batch);

  // Whether each row is one of `values`, and nothing above that is null. It then has no levels.
  bool is_flat() const { return first_levels.empty(); }
  int64_t first_value(int64_t row) const { return is_flat() ? row : first_values[row]; }

  int64_t rows;
  ArrayPtr values;  // With a null where only the leaf itself is null.
  std::vector<uint32_t> definition;
  std::vector<uint32_t> repetition;
  // For each row, and for the end.
  std::vector<int32_t> first_levels;
  std::vector<int32_t> first_values;
};

}  // namespace nunatak
