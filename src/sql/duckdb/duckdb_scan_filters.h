// DuckDB does not test again what it has pushed into a scan, so the scan applies those filters,
// with DuckDB's own code. Only the search for a text is ours.
#pragma once

#include <duckdb/planner/table_filter_state.hpp>

#include "sql/duckdb/duckdb_vectors.h"

namespace nunatak {

struct ColumnFilter {
  // `test` is the filter as an expression.
  ColumnFilter(size_t column, const db::TableFilter& given, const db::Expression& test,
               bool shares_dictionaries);

  size_t place;
  const db::TableFilter* filter;
  bool may_see_any_value;  // Even one that no row of the table has any more.
  std::optional<std::string> text;
};

struct PassingRows {
  db::SelectionVector rows;
  db::idx_t count = 0;
};

// One thread's use of a filter.
class FilterRun {
 public:
  FilterRun(db::ClientContext& context, const ColumnFilter& filter);

  void narrow(BatchVectors& vectors, db::idx_t rows, PassingRows& passing);

 private:
  void search(const std::shared_ptr<arrow::ArrayData>& column, db::idx_t first_row,
              PassingRows& passing);
  void test(db::Vector& column, db::idx_t rows, PassingRows& passing);
  void test_dictionary(const db::Vector& column);

  const ColumnFilter& filter_;
  db::unique_ptr<db::TableFilterState> state_;
  std::shared_ptr<arrow::ArrayData> tested_;  // A dictionary, or a column of strings.
  std::vector<uint8_t> passes_;               // For each of its values.
};

}  // namespace nunatak
