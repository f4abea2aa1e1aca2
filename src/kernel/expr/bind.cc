#include <algorithm>
#include <cmath>
#include <functional>

#include "kernel/base/error.h"
#include "kernel/base/limits.h"
#include "kernel/base/text.h"
#include "kernel/expr/predicate.h"
#include "kernel/types/fit.h"
#include "kernel/types/geospatial/bounding_box.h"
#include "kernel/types/value_text.h"
#include "kernel/types/values.h"

namespace nunatak {
namespace {

using enum TypeId;
using Op = Expression::Op;
using Kind = Literal::Kind;

// Where a literal lies among a column's possible values.
struct Placed {
  Value floor;  // The greatest value not above it; null if it is below them all.
  bool exact = true;
};

bool is_comparable(const Literal& literal, const Type& type) {
  const TypeId id = literal.type.id;
  switch (literal.kind) {
    case Kind::kBoolean: return type.id == kBoolean;
    case Kind::kNumber: return is_number(type);
    case Kind::kTyped:
      return id == type.id || id == kString || (is_number(literal.type) && is_number(type)) ||
             (is_date_or_timestamp(literal.type) && is_date_or_timestamp(type)) ||
             (is_bytes(literal.type) && is_bytes(type));
    default: return true;
  }
}

std::optional<Rounded> round_literal(std::string_view text, const Type& type) {
  if (!is_boolean_or_number(type)) {
    const auto moment = type.id == kTime ? parse_time(text) : parse_timestamp(text);
    return moment ? std::optional(to_ticks(*moment, type)) : std::nullopt;
  }
  if (const auto real = parse_number<double>(text); real && !std::isfinite(*real)) {
    return Rounded{*real < 0 ? -power_of_ten(38) : power_of_ten(38)};
  }
  return parse_scaled(text, type.scale);
}

std::optional<Placed> place_real(const Literal& literal, const Type& type) {
  if (literal.kind == Kind::kTyped && is_floating(literal.type)) {
    if (type.id == kDouble || literal.type.id == kFloat) return Placed{literal.value};
  }
  const std::string_view text = trim(literal.text);
  if (const auto value = parse_real(type, text)) return Placed{*value};
  // Too large for a float, or too close to zero.
  const auto wide = parse_number<double>(text);
  if (!wide) return std::nullopt;
  const auto nearest = static_cast<float>(*wide);
  return Placed{double{nearest > *wide ? std::nextafter(nearest, -INFINITY) : nearest}, false};
}

std::optional<Placed> try_place(const Literal& literal, const Type& type) {
  if (!is_scalar(type) || !is_comparable(literal, type)) return std::nullopt;
  if (is_floating(type)) return place_real(literal, type);
  if (is_bytes(type) && literal.kind == Kind::kTyped && is_bytes(literal.type)) {
    return Placed{literal.value};
  }
  if (type.id == kBinary || type.id == kFixed) return Placed{literal.text};
  if (type.id == kBoolean || !is_stored_as_number(type)) {
    auto value = parse_value(type, literal.text);
    return value ? std::optional(Placed{std::move(*value)}) : std::nullopt;
  }
  const auto rounded = round_literal(trim(literal.text), type);
  if (!rounded) return std::nullopt;
  const auto [least, greatest] = range_of(type);
  if (rounded->floor < least) return Placed{{}, false};
  const Int128 count = std::min(rounded->floor, greatest);
  return Placed{type.id == kDecimal ? Value(count) : Value(static_cast<int64_t>(count)),
                rounded->exact && count == rounded->floor};
}

Placed place(const Literal& literal, const Field& field) {
  const bool is_text = literal.kind == Kind::kText || literal.type.id == kString;
  if (const Loss loss = is_text ? loss_in_comparison(literal.text, field.type) : Loss::kNone;
      loss != Loss::kNone) {
    fail(kInvalidArgument, "column {}: {}", excerpt(field.name),
         describe_misfit(literal.text, field.type, loss));
  }
  if (auto placed = try_place(literal, field.type)) return std::move(*placed);
  fail(kInvalidArgument, "{} is not a value for column {}, which has type {}{}",
       literal.kind == Kind::kText ? excerpt(literal.text) : printable(literal.text),
       excerpt(field.name), field.type.to_string(),
       field.type.id == kString ? "; text goes in single quotes" : "");
}

class ColumnBinder {
 public:
  explicit ColumnBinder(FieldPath path) : path_(std::move(path)), field_(*path_.back()) {
    if (is_repeated(path_)) {
      fail(kUnsupported, "filtering on {}, inside a list or map, is not supported",
           excerpt(dotted_name(path_)));
    }
  }

  Predicate bind(const Expression& test, bool negated) const {
    if (test.op == Op::kIsNull) return is_null(negated);
    if (field_.type.id == kUnknown) return Predicate::always(false);
    if (test.op == Op::kInBox) return bind_box(test.literals, negated);
    if (is_encoded(field_.type)) {
      fail(kInvalidArgument, "column {} has type {}, which a filter cannot compare",
           excerpt(field_.name), field_.type.to_string());
    }
    if (test.op == Op::kIn) return bind_in(test.literals, negated);
    if (test.literals.size() != 1) fail(kInvalidArgument, "a comparison takes one constant");
    if (test.literals[0].kind == Kind::kNull) return Predicate::always(false);
    if (test.op >= Op::kStartsWith && field_.type.id != kString) {
      fail(kInvalidArgument, "LIKE needs a string, but column {} has type {}", excerpt(field_.name),
           field_.type.to_string());
    }
    const Placed placed = place(test.literals[0], field_);
    if (test.op == Op::kLike) return bind_like(placed.floor.bytes(), negated);
    if (placed.floor.is_null()) return no_value_passes(negated);
    return condition(placed.exact ? test.op : Op::kLessOrEqual, negated, {placed.floor});
  }

  Predicate one_of(std::vector<Value> values, bool negated) const {
    if (values.empty()) return no_value_passes(negated);
    std::ranges::sort(values, [](const Value& a, const Value& b) { return compare(a, b) < 0; });
    const auto same = [](const Value& a, const Value& b) { return compare(a, b) == 0; };
    values.erase(std::unique(values.begin(), values.end(), same), values.end());
    return condition(Op::kIn, negated, std::move(values));
  }

  Predicate condition(Op op, bool negated, std::vector<Value> values) const {
    return {.condition = std::make_shared<Condition>(op, negated, field_.id, field_.type,
                                                     path_.size() > 1, std::move(values))};
  }

  Predicate is_null(bool negated) const {
    return is_always_present(path_) ? Predicate::always(negated)
                                    : condition(Op::kIsNull, negated, {});
  }

 private:
  Predicate no_value_passes(bool negated) const {
    return negated ? is_null(true) : Predicate::always(false);
  }

  Predicate bind_in(const std::vector<Literal>& literals, bool negated) const {
    std::vector<Value> values;
    bool has_null = false;
    for (const Literal& literal : literals) {
      if (literal.kind == Kind::kNull) {
        has_null = true;
      } else if (Placed placed = place(literal, field_); placed.exact) {
        values.push_back(std::move(placed.floor));
      }
    }
    return has_null && negated ? Predicate::always(false) : one_of(std::move(values), negated);
  }

  Predicate bind_box(const std::vector<Literal>& literals, bool negated) const {
    if (!is_geospatial(field_.type)) {
      fail(kInvalidArgument,
           "intersects_box needs a geometry or a geography, but column {} has type {}",
           excerpt(field_.name), field_.type.to_string());
    }
    std::vector<Value> sides;
    for (const Literal& literal : literals) {
      if (const auto side = parse_number<double>(literal.text)) sides.emplace_back(*side);
    }
    if (literals.size() != 4 || sides.size() != 4) {
      fail(kInvalidArgument, "a box is four numbers: west, south, east and north");
    }
    BoundingBox::of(field_.type, sides);
    return condition(Op::kInBox, negated, std::move(sides));
  }

  // The part before the first wildcard is what bounds can judge.
  Predicate bind_like(const std::string& pattern, bool negated) const {
    std::string prefix;
    size_t at = 0;
    for (; at < pattern.size() && pattern[at] != '%' && pattern[at] != '_'; ++at) {
      if (pattern[at] == '\\' && at + 1 < pattern.size()) ++at;
      prefix += pattern[at];
    }
    if (at == pattern.size()) return one_of({prefix}, negated);
    Predicate starts = condition(Op::kStartsWith, negated, {prefix});
    if (pattern.find_first_not_of('%', at) == pattern.npos) return starts;
    Predicate whole = condition(Op::kLike, negated, {pattern});
    return prefix.empty() ? whole : Predicate::combine(negated, {starts, whole});
  }

  FieldPath path_;
  const Field& field_;
};

Predicate bind_nested(const Expression& expression, const Fields& fields, bool negated, int depth) {
  if (depth > kMaxDocumentNesting) {
    fail(kInvalidArgument, "the filter nests past the limit of {} levels", kMaxDocumentNesting);
  }
  if (expression.op > Op::kNot) {
    return ColumnBinder(resolve(fields, expression.column)).bind(expression, negated);
  }
  negated = negated != (expression.op == Op::kNot);
  std::vector<Predicate> operands;
  operands.reserve(expression.operands.size());
  for (const Expression& operand : expression.operands) {
    operands.push_back(bind_nested(operand, fields, negated, depth + 1));
  }
  return Predicate::combine((expression.op == Op::kOr) != negated, std::move(operands));
}

}  // namespace

Predicate bind_filter(const Expression& expression, const Fields& fields) {
  return bind_nested(expression, fields, false, 0);
}

Predicate is_one_of(const FieldPath& column, std::vector<Value> values) {
  const ColumnBinder binder(column);
  const bool has_null = std::erase_if(values, std::mem_fn(&Value::is_null)) > 0;
  return Predicate::combine(true, {binder.one_of(std::move(values), false),
                                   has_null ? binder.is_null(false) : Predicate::always(false)});
}

Predicate is_between(const FieldPath& column, Value lower, Value upper) {
  const ColumnBinder binder(column);
  return Predicate::combine(false, {binder.condition(Op::kLess, true, {std::move(lower)}),
                                    binder.condition(Op::kLessOrEqual, false, {std::move(upper)})});
}

Value to_value(const Literal& literal, const Field& field) {
  if (literal.kind == Kind::kNull) return {};
  const Type& type = field.type;
  if (type.is_nested() && literal.kind == Kind::kTyped &&
      literal.type.to_string() == type.to_string()) {
    return literal.value;
  }
  return at_place("column " + excerpt(field.name), [&] {
    if (!is_scalar(type)) fail(kInvalidArgument, "the type {} takes no constant", type.to_string());
    if (literal.kind == Kind::kTyped) return fit_value(literal.type, literal.value, type);
    if (literal.kind == Kind::kBoolean) return fit_value(kBoolean, literal.text == "true", type);
    if (literal.kind == Kind::kText) return fit_value(kString, literal.text, type);
    require_fit(kLong, type);
    return fit_text(literal.text, type);
  });
}

}  // namespace nunatak
