#pragma once

#include <memory>
#include <set>
#include <vector>

#include "nunatak/expression.h"

#pragma GCC visibility push(default)
namespace nunatak {

// A test of one column. A null passes only an IS NULL that is not negated. For any other value,
// `negated` inverts the answer, so > is a negated <=, and = is an IN of one value.
struct Condition {
  using Op = Expression::Op;

  Op op = Op::kIsNull;  // Never AND, OR or NOT.
  bool negated = false;
  int field_id = 0;
  Type type;
  bool in_struct = false;
  std::vector<Value> values;  // Of the column's type; sorted and distinct.

  bool holds_for(const Value& value) const;
};

// A filter bound to a schema, with NOT pushed down into its conditions. It is simply true or not
// for each row, and cheap to copy.
struct Predicate {
  static Predicate always(bool answer) { return {.is_or = !answer}; }
  // Folds constants away.
  static Predicate combine(bool is_or, std::vector<Predicate> operands);

  bool is_true() const { return !condition && operands.empty() && !is_or; }
  bool is_false() const { return !condition && operands.empty() && is_or; }
  std::set<int> field_ids() const;

  std::shared_ptr<const Condition> condition;  // If set, the other members are unused.
  bool is_or = false;
  std::vector<Predicate> operands;
};

}  // namespace nunatak
#pragma GCC visibility pop
