// Iceberg's expressions are two-valued: a null fails a test, and so passes its negation.
#include <algorithm>
#include <cmath>

#include "kernel/base/text.h"
#include "kernel/types/value_text.h"
#include "kernel/types/values.h"
#include "remote/rest_protocol/request.h"
#include "remote/rest_protocol/scan_json.h"

namespace nunatak::rest {
namespace {

using Op = Expression::Op;

struct Test {
  std::string_view type;
  Op op;
  bool is_negation = false;  // Of the test with this `op`.
  bool is_greater = false;   // It holds for values that fail `op`, but not for a null.
  std::string_view mirror;   // What it is with its sides exchanged.
};

constexpr Test kTests[] = {
    {"is-null", Op::kIsNull},
    {"not-null", Op::kIsNull, true},
    {"is-nan", Op::kIn},
    {"not-nan", Op::kIn, true},
    {"in", Op::kIn},
    {"not-in", Op::kIn, true},
    {"eq", Op::kIn, false, false, "eq"},
    {"not-eq", Op::kIn, true, false, "not-eq"},
    {"lt", Op::kLess, false, false, "gt"},
    {"lt-eq", Op::kLessOrEqual, false, false, "gt-eq"},
    {"gt", Op::kLessOrEqual, false, true, "lt"},
    {"gt-eq", Op::kLess, false, true, "lt-eq"},
    {"starts-with", Op::kStartsWith},
    {"not-starts-with", Op::kStartsWith, true},
};

const Test& find_test(std::string_view type) {
  const Test* test = std::ranges::find(kTests, type, &Test::type);
  if (test == std::end(kTests)) fail(kInvalidArgument, "{} is not a kind of filter", excerpt(type));
  return *test;
}

bool is_object_of(const Json& json, std::string_view type) {
  return json.kind() == Json::Kind::kObject && json["type"].string() == type;
}

bool is_constant(const Json& json) {
  return json.kind() != Json::Kind::kObject || is_object_of(json, "literal");
}

// Empty if its meaning is in doubt.
std::optional<Literal> read_literal(const Json& given, const Type& type) {
  const Json& json = is_object_of(given, "literal") ? given["value"] : given;
  if (json.kind() == Json::Kind::kBoolean) return Literal(json.boolean());
  if (json.kind() != Json::Kind::kNumber) {
    const bool is_bytes = type.id == TypeId::kBinary || type.id == TypeId::kFixed;
    const auto text = is_bytes ? from_hex(json.string()) : json.string();
    if (!text) fail(kInvalidArgument, "{} is not hexadecimal", excerpt(json.string()));
    return Literal(*text);
  }
  // Java sends dates and times as counts, and those of nanosecond columns in either unit.
  if (is_nanoseconds(type)) return std::nullopt;
  if (is_temporal(type)) {
    const auto [least, greatest] = range_of(type);
    if (json.int64() < least || json.int64() > greatest) return std::nullopt;
    return Literal(type, json.int64());
  }
  Literal number(json.text());
  number.kind = Literal::Kind::kNumber;
  return number;
}

class FilterReader {
 public:
  FilterReader(const Fields& fields, bool is_case_sensitive, bool is_exact)
      : fields_(fields), is_case_sensitive_(is_case_sensitive), is_exact_(is_exact) {}

  Predicate read(const Json& json, bool negated) const {
    if (json.kind() == Json::Kind::kBoolean) return Predicate::always(json.boolean() != negated);
    const std::string& type = json["type"].string();
    if (type == "true" || type == "false") return Predicate::always((type == "true") != negated);
    if (type == "literal") return Predicate::always(json["value"].boolean() != negated);
    if (type == "not") return read(json["child"], !negated);
    if (type == "and" || type == "or") {
      return Predicate::combine((type == "or") != negated,
                                {read(json["left"], negated), read(json["right"], negated)});
    }
    return read_test(find_test(type), json, negated);
  }

 private:
  Predicate read_test(const Test& test, const Json& json, bool negated) const {
    const bool is_set = test.type.ends_with("in");
    const bool is_unary = test.op == Op::kIsNull || test.type.ends_with("nan");
    const Json* term = json.find("term");
    if (is_set || is_unary) {
      const FieldPath path = column(term != nullptr ? *term : json["child"], term != nullptr);
      if (is_unary) return bind(test, path, {}, negated);
      const Json& values = json["values"];
      return bind(test, path,
                  (is_object_of(values, "literals") ? values["values"] : values).items(), negated);
    }
    if (term != nullptr) return bind(test, column(*term, true), {&json["value"], 1}, negated);
    const Json& left = json["left"];
    const Json& right = json["right"];
    if (is_constant(left) && !test.mirror.empty()) {
      return bind(find_test(test.mirror), column(right, false), {&left, 1}, negated);
    }
    return bind(test, column(left, false), {&right, 1}, negated);
  }

  // Empty for what is not simply a column. Only in the older form, a term, is a string a name.
  FieldPath column(const Json& json, bool is_term) const {
    if (is_term && json.kind() == Json::Kind::kString) return named(json.string());
    if (!is_term && is_constant(json)) return {};
    const std::string& type = json["type"].string();
    if (type == "transform") {
      const FieldPath source = column(json["term"], true);
      return json["transform"].string() == "identity" ? source : FieldPath();
    }
    if (type == "apply") return {};
    if (type != "reference") fail(kInvalidArgument, "a filter cannot test {}", excerpt(type));
    const auto id = json.optional_int32("id");
    if (!id) return named(json[json.find("term") != nullptr ? "term" : "name"].string());
    FieldPath path = find_path(fields_, *id);
    if (path.empty()) fail(kInvalidArgument, "there is no column with the id {}", *id);
    return path;
  }

  FieldPath named(const std::string& name) const {
    FieldPath path = resolve_name(fields_, name);
    if (is_case_sensitive_ && dotted_name(path) != name) {
      fail(kInvalidArgument, "there is no column {}; letter case matters", excerpt(name));
    }
    return path;
  }

  Predicate bind(const Test& test, const FieldPath& path, std::span<const Json> constants,
                 bool negated) const {
    if (path.empty() || is_repeated(path)) return unknown("a transform, a function or a list");
    const Type& type = path.back()->type;
    Expression base{.op = test.op};
    for (const Field* step : path) base.column.push_back(step->name);
    const Column tested(base.column);
    const Literal nan(Type(TypeId::kDouble), double{NAN});
    if (test.type.ends_with("nan")) {
      if (!is_floating(type)) fail(kInvalidArgument, "only a float or a double can be NaN");
      base.literals = {nan};
    }
    for (const Json& constant : constants) {
      auto literal = is_constant(constant) ? read_literal(constant, type) : std::nullopt;
      if (!literal) return unknown("another column, or a time whose unit is in doubt");
      base.literals.push_back(std::move(*literal));
    }
    // NaN is greater than every number to SQL and not to the spec, so it passes both ways.
    const bool is_inverted = negated != test.is_negation;
    Expression whole = is_inverted != test.is_greater ? !base : base;
    if (is_inverted && test.op != Op::kIsNull) whole = whole || tested.is_null();
    if (is_inverted && test.is_greater && is_floating(type)) whole = whole || tested == nan;
    if (is_exact_ && !is_inverted && test.is_greater && is_floating(type))
      whole = whole && !(tested == nan);
    return bind_filter(whole, fields_);
  }

  Predicate unknown(std::string_view what) const {
    if (is_exact_) fail(kUnsupported, "a filter on {} is not supported", what);
    return Predicate::always(true);
  }

  const Fields& fields_;
  bool is_case_sensitive_;
  bool is_exact_;
};

// Of the others, engines disagree on the order or the spelling.
bool has_plain_literals(const Type& type) {
  using enum TypeId;
  return std::ranges::count(std::array{kBoolean, kInt, kLong, kDecimal, kDate, kTime, kTimestamp,
                                       kTimestampTz, kString},
                            type.id) > 0;
}

void write_condition(JsonWriter& out, const Condition& condition, const Fields& fields) {
  constexpr size_t kMaxValues = 1000;
  const FieldPath path = find_path(fields, condition.field_id);
  const auto has_dot = [](const Field* step) { return step->name.find('.') != std::string::npos; };
  const Test* test = std::ranges::find_if(kTests, [&](const Test& one) {
    return one.op == condition.op && (one.is_negation || one.is_greater) == condition.negated &&
           !one.type.ends_with("nan");
  });
  const bool is_unary = condition.op == Op::kIsNull;
  if (test == std::end(kTests) || path.empty() || std::ranges::any_of(path, has_dot) ||
      (!is_unary && (!has_plain_literals(condition.type) || condition.values.empty())) ||
      condition.values.size() > kMaxValues) {
    out.value(true);
    return;
  }
  out.begin_object().member("type", test->type).member("term", dotted_name(path));
  if (condition.op == Op::kIn) {
    out.key("values").begin_array();
    for (const Value& value : condition.values) write_spec_json(out, condition.type, value);
    out.end_array();
  } else if (!is_unary) {
    write_spec_json(out.key("value"), condition.type, condition.values[0]);
  }
  out.end_object();
}

// As a balanced tree, since parsers limit the depth.
void write_operands(JsonWriter& out, bool is_or, std::span<const Predicate> operands,
                    const Fields& fields) {
  if (operands.size() == 1) return write_filter(out, operands[0], fields);
  const size_t half = operands.size() / 2;
  out.begin_object().member("type", is_or ? "or" : "and");
  write_operands(out.key("left"), is_or, operands.first(half), fields);
  write_operands(out.key("right"), is_or, operands.subspan(half), fields);
  out.end_object();
}

}  // namespace

Predicate read_filter(const Json& filter, const Fields& fields, bool is_case_sensitive) {
  return as_request(
      [&] { return FilterReader(fields, is_case_sensitive, false).read(filter, false); });
}

Predicate read_exact_filter(const Json& filter, const Fields& fields) {
  return FilterReader(fields, true, true).read(filter, false);
}

void write_filter(JsonWriter& out, const Predicate& filter, const Fields& fields) {
  if (filter.condition) return write_condition(out, *filter.condition, fields);
  if (!filter.operands.empty()) return write_operands(out, filter.is_or, filter.operands, fields);
  out.value(filter.is_true());
}

}  // namespace nunatak::rest
