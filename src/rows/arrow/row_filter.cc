#include "rows/arrow/row_filter.h"

#include <algorithm>
#include <cmath>

#include "rows/arrow/cells.h"
#include "rows/arrow/visit_column.h"

namespace nunatak {
namespace {

using Op = Expression::Op;

// In SQL's order, which has NaN above every number.
template <typename T>
bool less(T a, T b) {
  if constexpr (std::is_floating_point_v<T>) {
    return !std::isnan(a) && !(a >= b);
  } else {
    return a < b;
  }
}

template <typename T>
bool equal(T a, T b) {
  if constexpr (std::is_floating_point_v<T>) {
    return a == b || (std::isnan(a) && std::isnan(b));
  } else {
    return a == b;
  }
}

template <typename Get>
void test_values(const Condition& condition, Get get, std::vector<uint8_t>& keep) {
  using T = decltype(get(0));
  const auto keep_if = [&, rows = keep.size(), out = keep.data()](auto passes) {
    const bool negated = condition.negated;
    for (size_t row = 0; row < rows; ++row) out[row] &= passes(get(row)) != negated;
  };
  const T first = from_value<T>(condition.values[0]);
  if (condition.op == Op::kLess) return keep_if([=](T cell) { return less(cell, first); });
  if (condition.op == Op::kLessOrEqual) return keep_if([=](T cell) { return !less(first, cell); });
  if constexpr (std::is_same_v<T, std::string_view>) {
    if (condition.op == Op::kStartsWith) {
      return keep_if([=](T cell) { return cell.starts_with(first); });
    }
    if (condition.op == Op::kLike) {
      return keep_if([=](T cell) { return matches_like(cell, first); });
    }
  }
  if (condition.values.size() == 1) return keep_if([=](T cell) { return equal(cell, first); });
  keep_if([&](T cell) {
    const auto found = std::ranges::partition_point(
        condition.values, [=](const Value& value) { return less(from_value<T>(value), cell); });
    return found != condition.values.end() && equal(from_value<T>(*found), cell);
  });
}

void test_column(const Condition& condition, const arrow::Array& column,
                 std::vector<uint8_t>& keep) {
  const bool wants_nulls = condition.holds_for({});
  if (wants_nulls || column.null_count() > 0) {
    for (size_t row = 0; row < keep.size(); ++row) keep[row] &= column.IsNull(row) == wants_nulls;
  }
  if (condition.op == Op::kIsNull || column.null_count() == column.length()) return;
  if (condition.op == Op::kInBox) {
    for (int64_t row = 0; row < column.length(); ++row) {
      keep[row] = keep[row] && condition.holds_for(value_at(column, row));
    }
    return;
  }
  visit_column(column, [&](auto get) { test_values(condition, get, keep); });
}

}  // namespace

void clear_failing_rows(const Predicate& filter, const Batch& batch, const Fields& fields,
                        std::vector<uint8_t>& keep) {
  if (filter.condition) {
    const ArrayPtr column = column_by_id(batch, fields, filter.condition->field_id);
    return test_column(*filter.condition, *column, keep);
  }
  if (!filter.is_or) {
    for (const Predicate& operand : filter.operands) {
      clear_failing_rows(operand, batch, fields, keep);
    }
    return;
  }
  std::vector<uint8_t> passed_any(keep.size());
  for (const Predicate& operand : filter.operands) {
    std::vector<uint8_t> passed = keep;
    clear_failing_rows(operand, batch, fields, passed);
    std::ranges::transform(passed_any, passed, passed_any.begin(), std::bit_or());
  }
  keep = std::move(passed_any);
}

Batch filter_rows(const Predicate& filter, const Batch& batch, const Fields& fields) {
  if (filter.is_true()) return batch;
  std::vector<uint8_t> keep(batch->num_rows(), 1);
  clear_failing_rows(filter, batch, fields, keep);
  return keep_rows(batch, keep);
}

}  // namespace nunatak
