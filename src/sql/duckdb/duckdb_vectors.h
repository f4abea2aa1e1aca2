// A batch's columns as DuckDB's vectors, some rows at a time.
#pragma once

#include <duckdb/function/table/arrow.hpp>

#include "sql/duckdb/duckdb_bridge.h"

namespace nunatak {

// What the threads of one scan share.
struct VectorTypes {
  // Each of `read` is the same of `whole`, but its structs may lack fields, which then read as
  // null.
  VectorTypes(db::ClientContext& context, Fields read, Fields whole);

  Fields read;
  Fields whole;
  // DuckDB converts leaves: columns other than structs, and the like fields of those.
  std::vector<size_t> first_leaves;       // Of each column.
  std::shared_ptr<arrow::Schema> schema;  // Of the leaves, as DuckDB is told it.
  db::ArrowTableSchema arrow_types;
  bool shares_dictionaries = false;  // Whether DuckDB may work on values that no row has.
};

class BatchVectors {
 public:
  BatchVectors(db::ClientContext& context, const VectorTypes& types);

  // Columns past those of the types are ignored.
  void start(const Batch& batch);
  db::idx_t rows_left() const { return rows_left_; }
  // Moves on to the next rows, and says how many they are.
  db::idx_t advance(db::idx_t max_rows);
  int64_t first_row() const { return static_cast<int64_t>(first_row_); }
  const std::shared_ptr<arrow::ArrayData>& source(size_t place) const {
    return batch_->column_data()[place];
  }
  // Of those rows. It is converted on first use.
  db::Vector& column(size_t place);

 private:
  struct Dictionary {
    std::shared_ptr<arrow::ArrayData> source;
    db::buffer_ptr<db::VectorChildBuffer> values;  // With a null after them.
  };

  // `first` counts from the offset of `data`, and `leaf` moves past those that it has.
  void convert(const Type& read, const Type& whole, const arrow::ArrayData& data, int64_t first,
               const db::ValidityMask& above, size_t& leaf, db::Vector& out);
  void convert_leaf(size_t leaf, db::Vector& out);
  void convert_indices(const arrow::ArrayData& indices, Dictionary& dictionary,
                       db::Vector& out) const;

  const VectorTypes& types_;
  db::ArrowScanLocalState exported_;
  Batch batch_;
  arrow::ArrayVector leaves_;
  db::DataChunk vectors_;
  std::vector<Dictionary> dictionaries_;
  std::vector<bool> is_converted_;
  db::idx_t first_row_ = 0;
  db::idx_t rows_ = 0;
  db::idx_t rows_left_ = 0;
};

}  // namespace nunatak
