#include "sql/duckdb/duckdb_scan_filters.h"

#include <duckdb/planner/expression/bound_constant_expression.hpp>
#include <duckdb/planner/expression/bound_function_expression.hpp>
#include <duckdb/storage/table/column_segment.hpp>

#include "rows/arrow/row_filter.h"

namespace nunatak {
namespace {

using Class = db::ExpressionClass;

template <typename Passes>
void keep_if(PassingRows& passing, Passes passes) {
  db::SelectionVector kept(passing.count);
  db::sel_t* const out = kept.data();
  const db::sel_t* const rows = passing.rows.data();
  db::idx_t count = 0;
  for (db::sel_t i = 0, end = passing.count; i < end; ++i) {
    const db::sel_t row = rows != nullptr ? rows[i] : i;
    out[count] = row;
    count += passes(row);
  }
  passing.rows.Initialize(kept);
  passing.count = count;
}

// Set if all that it asks is that a column contain a text.
std::optional<std::string> text_sought_by(const db::Expression& test) {
  if (test.GetExpressionClass() != Class::BOUND_FUNCTION) return std::nullopt;
  const auto& call = test.Cast<db::BoundFunctionExpression>();
  if (call.function.name != "contains") return std::nullopt;
  if (call.children[0]->GetExpressionClass() != Class::BOUND_REF ||
      call.children[0]->return_type != db::LogicalType::VARCHAR ||
      call.children[1]->GetExpressionClass() != Class::BOUND_CONSTANT) {
    return std::nullopt;
  }
  const db::Value& text = call.children[1]->Cast<db::BoundConstantExpression>().value;
  return text.IsNull() ? std::nullopt : std::optional(db::StringValue::Get(text));
}

}  // namespace

ColumnFilter::ColumnFilter(size_t column, const db::TableFilter& given, const db::Expression& test,
                           bool shares_dictionaries)
    : place(column),
      filter(&given),
      may_see_any_value(shares_dictionaries && !test.CanThrow() && !test.IsVolatile()),
      text(text_sought_by(test)) {}

FilterRun::FilterRun(db::ClientContext& context, const ColumnFilter& filter)
    : filter_(filter), state_(db::TableFilterState::Initialize(context, *filter.filter)) {}

void FilterRun::narrow(BatchVectors& vectors, db::idx_t rows, PassingRows& passing) {
  const std::shared_ptr<arrow::ArrayData>& source = vectors.source(filter_.place);
  if (filter_.text) return search(source, vectors.first_row(), passing);
  db::Vector& column = vectors.column(filter_.place);
  if (!source->dictionary || !filter_.may_see_any_value) return test(column, rows, passing);
  if (std::exchange(tested_, source->dictionary) != source->dictionary) test_dictionary(column);
  const db::sel_t* const places = db::DictionaryVector::SelVector(column).data();
  keep_if(passing, [&, passes = passes_.data()](db::sel_t row) { return passes[places[row]]; });
}

void FilterRun::search(const std::shared_ptr<arrow::ArrayData>& column, db::idx_t first_row,
                       PassingRows& passing) {
  const auto& strings = column->dictionary ? column->dictionary : column;
  if (std::exchange(tested_, strings) != strings)
    passes_ = rows_containing(*strings, *filter_.text);
  const auto* const places = column->dictionary ? column->GetValues<int32_t>(1) : nullptr;
  keep_if(passing, [&, has_nulls = column->MayHaveNulls()](db::sel_t in_chunk) {
    const auto row = static_cast<int64_t>(first_row + in_chunk);
    return (!has_nulls || column->IsValid(row)) && passes_[places ? places[row] : row] != 0;
  });
}

void FilterRun::test(db::Vector& column, db::idx_t rows, PassingRows& passing) {
  db::UnifiedVectorFormat values;
  column.ToUnifiedFormat(rows, values);
  db::ColumnSegment::FilterSelection(passing.rows, column, values, *filter_.filter, *state_, rows,
                                     passing.count);
}

void FilterRun::test_dictionary(const db::Vector& column) {
  const db::idx_t size = db::DictionaryVector::DictionarySize(column).GetIndex();
  passes_.assign(size, 0);
  for (db::idx_t first = 0; first < size; first += STANDARD_VECTOR_SIZE) {
    const db::idx_t count = std::min<db::idx_t>(STANDARD_VECTOR_SIZE, size - first);
    db::Vector some(db::DictionaryVector::Child(column), first, first + count);
    PassingRows passing{.count = count};
    test(some, count, passing);
    for (db::idx_t i = 0; i < passing.count; ++i) passes_[first + passing.rows.get_index(i)] = 1;
  }
}

}  // namespace nunatak
