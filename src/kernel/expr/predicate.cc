#include "kernel/expr/predicate.h"

#include <algorithm>

#include "kernel/base/text.h"
#include "kernel/types/geospatial/bounding_box.h"
#include "kernel/types/values.h"

namespace nunatak {

bool Condition::holds_for(const Value& value) const {
  if (op == Op::kIsNull) return value.is_null() != negated;
  if (value.is_null()) return false;
  switch (op) {
    case Op::kLess: return (compare(value, values[0]) < 0) != negated;
    case Op::kLessOrEqual: return (compare(value, values[0]) <= 0) != negated;
    case Op::kStartsWith: return value.bytes().starts_with(values[0].bytes()) != negated;
    case Op::kLike: return matches_like(value.bytes(), values[0].bytes()) != negated;
    case Op::kInBox:
      return BoundingBox::of(type, value.bytes()).meets(BoundingBox::of(type, values)) != negated;
    default:
      return std::ranges::binary_search(values, value, [](const Value& a, const Value& b) {
               return compare(a, b) < 0;
             }) != negated;
  }
}

Predicate Predicate::combine(bool is_or, std::vector<Predicate> operands) {
  std::erase_if(operands, [&](const Predicate& p) { return is_or ? p.is_false() : p.is_true(); });
  for (const Predicate& operand : operands) {
    if (is_or ? operand.is_true() : operand.is_false()) return operand;
  }
  if (operands.size() == 1) return std::move(operands[0]);
  return {.is_or = is_or, .operands = std::move(operands)};
}

std::set<int> Predicate::field_ids() const {
  if (condition) return {condition->field_id};
  std::set<int> ids;
  for (const Predicate& operand : operands) ids.merge(operand.field_ids());
  return ids;
}

bool matches_like(std::string_view text, std::string_view pattern) {
  const auto next_letter = [&](size_t at) {
    do {
      ++at;
    } while (at < text.size() && is_utf8_continuation(text[at]));
    return at;
  };
  // After a mismatch, only the latest % needs to take one more letter.
  size_t retry_pattern = pattern.npos;
  size_t retry_text = 0;
  size_t p = 0;
  for (size_t t = 0; t < text.size();) {
    const bool more = p < pattern.size();
    const size_t escape = more && pattern[p] == '\\' && p + 1 < pattern.size();
    if (more && pattern[p] == '%') {
      retry_pattern = ++p;
      retry_text = t;
    } else if (more && pattern[p] == '_') {
      ++p;
      t = next_letter(t);
    } else if (more && pattern[p + escape] == text[t]) {
      p += 1 + escape;
      ++t;
    } else if (retry_pattern == pattern.npos) {
      return false;
    } else {
      p = retry_pattern;
      t = retry_text = next_letter(retry_text);
    }
  }
  return pattern.find_first_not_of('%', p) == pattern.npos;
}

}  // namespace nunatak
