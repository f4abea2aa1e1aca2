#include "kernel/expr/evaluator.h"

#include <algorithm>
#include <cmath>

#include "kernel/types/geospatial/bounding_box.h"
#include "kernel/types/transforms.h"
#include "kernel/types/values.h"

namespace nunatak {
namespace {

using enum Match;
using Op = Expression::Op;

Match from_bool(bool all) { return all ? kAll : kNone; }

// Old writers let NaN into bounds, and Java orders UUIDs as signed numbers. The bounds of
// geometries are corners of a box, and no range.
bool has_sound_bounds(const Type& type, const ColumnStats& stats) {
  if (is_nan(stats.lower) || is_nan(stats.upper) || is_geospatial(type)) return false;
  if (type.id == TypeId::kUuid) return stats.lower == stats.upper;
  return stats.lower.is_null() || stats.upper.is_null() || compare(stats.lower, stats.upper) <= 0;
}

// Ignores `negated`.
Match judge_range(const Condition& condition, const Value& lower, const Value& upper) {
  const auto below = [](const Value& a, const Value& b) {
    return !a.is_null() && !b.is_null() && compare(a, b) < 0;
  };
  const auto at_most = [](const Value& a, const Value& b) {
    return !a.is_null() && !b.is_null() && compare(a, b) <= 0;
  };
  const Value& first = condition.values[0];
  switch (condition.op) {
    case Op::kLess: return below(upper, first) ? kAll : at_most(first, lower) ? kNone : kSome;
    case Op::kLessOrEqual:
      return at_most(upper, first) ? kAll : below(first, lower) ? kNone : kSome;
    case Op::kIn: {
      const auto candidate = std::ranges::partition_point(
          condition.values, [&](const Value& value) { return below(value, lower); });
      return candidate == condition.values.end() || below(upper, *candidate) ? kNone : kSome;
    }
    case Op::kStartsWith: {
      const auto has_prefix = [&](const Value& bound) {
        return !bound.is_null() && bound.bytes().starts_with(first.bytes());
      };
      if (has_prefix(lower)) return has_prefix(upper) ? kAll : kSome;
      return below(upper, first) || below(first, lower) ? kNone : kSome;
    }
    default: return kSome;
  }
}

// Never all, since an empty geometry lies in any bounds and meets no box.
Match judge_box(const Condition& condition, const ColumnStats& stats) {
  const BoundingBox bounds = BoundingBox::between(condition.type, stats.lower, stats.upper);
  const bool may_meet =
      bounds.is_empty() || bounds.meets(BoundingBox::of(condition.type, condition.values));
  return may_meet ? kSome : from_bool(condition.negated);
}

// The answer for the values that are neither null nor NaN.
Match judge_values(const Condition& condition, const ColumnStats& stats) {
  if (condition.op == Op::kIsNull) return from_bool(condition.negated);
  if (condition.op == Op::kInBox) return judge_box(condition, stats);
  if (!has_sound_bounds(condition.type, stats)) return kSome;
  if (!stats.lower.is_null() && !stats.upper.is_null() && compare(stats.lower, stats.upper) == 0) {
    return from_bool(condition.holds_for(stats.lower));
  }
  const Match match = judge_range(condition, stats.lower, stats.upper);
  return match == kSome ? kSome : from_bool((match == kAll) != condition.negated);
}

Match with_nulls_and_nans(const Condition& condition, const ColumnStats& stats, Match values) {
  bool some_pass = stats.may_have_values && values != kNone;
  bool some_fail = stats.may_have_values && values != kAll;
  if (stats.may_have_nulls) (condition.holds_for({}) ? some_pass : some_fail) = true;
  if (stats.may_have_nans && is_floating(condition.type)) {
    (condition.holds_for(double{NAN}) ? some_pass : some_fail) = true;
  }
  return !some_pass ? kNone : some_fail ? kSome : kAll;
}

Match judge_buckets(const Condition& condition, const Transform& bucket, const ColumnStats& stats) {
  if (condition.op != Op::kIn || stats.lower.is_null() || stats.upper.is_null()) {
    return judge_values(condition, {});
  }
  constexpr size_t kMaxValuesWorthHashing = 1000;
  if (condition.values.size() > kMaxValuesWorthHashing) return kSome;
  for (const Value& value : condition.values) {
    const int64_t number = apply_transform(bucket, condition.type, value).integer();
    if (number >= stats.lower.integer() && number <= stats.upper.integer()) return kSome;
  }
  return from_bool(condition.negated);
}

}  // namespace

ColumnStats ColumnStats::of(const Value& constant) {
  const bool plain = !constant.is_null() && !is_nan(constant);
  const Value bound = plain && !constant.is<Value::List>() ? constant : Value();
  return {bound, bound, constant.is_null(), is_nan(constant), plain};
}

Match judge(const Condition& condition, const ColumnStats& stats) {
  return with_nulls_and_nans(condition, stats, judge_values(condition, stats));
}

Match judge(const Condition& condition, const Transform& transform, const ColumnStats& partition) {
  if (transform.kind == Transform::Kind::kIdentity) return judge(condition, partition);
  if (transform.kind == Transform::Kind::kVoid || !applies_to(transform, condition.type)) {
    return kSome;
  }
  if (!has_sound_bounds(TypeId::kInt, partition)) return kSome;
  if (transform.kind == Transform::Kind::kBucket) {
    return with_nulls_and_nans(condition, partition,
                               judge_buckets(condition, transform, partition));
  }
  ColumnStats source = partition;
  std::tie(source.lower, source.upper) =
      source_bounds(transform, condition.type, partition.lower, partition.upper);
  return judge(condition, source);
}

Match evaluate(const Predicate& predicate, const Judge& judge) {
  if (predicate.condition) return judge(*predicate.condition);
  const Match decisive = from_bool(predicate.is_or);
  Match result = from_bool(!predicate.is_or);
  for (const Predicate& operand : predicate.operands) {
    const Match match = evaluate(operand, judge);
    if (match == decisive) return match;
    if (match == kSome) result = kSome;
  }
  return result;
}

Predicate residual(const Predicate& predicate, const Judge& judge) {
  if (predicate.condition) {
    const Match match = judge(*predicate.condition);
    return match == kSome ? predicate : Predicate::always(match == kAll);
  }
  std::vector<Predicate> operands;
  operands.reserve(predicate.operands.size());
  for (const Predicate& operand : predicate.operands) operands.push_back(residual(operand, judge));
  return Predicate::combine(predicate.is_or, std::move(operands));
}

bool may_share_a_value(const Type& type, const ColumnStats& a, const ColumnStats& b) {
  if (a.may_have_nulls && b.may_have_nulls) return true;
  if (is_floating(type) && a.may_have_nans && b.may_have_nans) return true;
  if (!a.may_have_values || !b.may_have_values) return false;
  if (!has_sound_bounds(type, a) || !has_sound_bounds(type, b)) return true;
  const auto wholly_below = [](const ColumnStats& low, const ColumnStats& high) {
    return !low.upper.is_null() && !high.lower.is_null() && compare(low.upper, high.lower) < 0;
  };
  return !wholly_below(a, b) && !wholly_below(b, a);
}

}  // namespace nunatak
