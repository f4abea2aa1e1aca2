// The one evaluator of statistics. It serves manifests, partitions, files, row groups, pages,
// whole-file deletes and conflict checks.
#pragma once

#include <functional>

#include "kernel/expr/predicate.h"
#include "nunatak/layout.h"

namespace nunatak {

// How many of some rows pass. kSome means that the statistics cannot tell.
enum class Match { kNone, kSome, kAll };

// What is known of one column over some rows. The defaults claim nothing.
struct ColumnStats {
  static ColumnStats of(const Value& constant);

  Value lower;  // Null if unknown. Bounds cover the values that are neither null nor NaN.
  Value upper;
  bool may_have_nulls = true;
  bool may_have_nans = true;
  bool may_have_values = true;  // Other than null and NaN.
};

Match judge(const Condition& condition, const ColumnStats& stats);
// Judges a condition on a source column by the statistics of a partition field.
Match judge(const Condition& condition, const Transform& transform, const ColumnStats& partition);

using Judge = std::function<Match(const Condition&)>;
Match evaluate(const Predicate& predicate, const Judge& judge);
// What is left to test row by row.
Predicate residual(const Predicate& predicate, const Judge& judge);

// Whether some row of one set could equal some row of the other, null matching null.
bool may_share_a_value(const Type& type, const ColumnStats& a, const ColumnStats& b);

}  // namespace nunatak
