// Filters and their constants.

#include "apps/python/module.h"
#include "apps/python/stream.h"
#include "kernel/base/text.h"
#include "kernel/expr/parser.h"
#include "kernel/expr/predicate.h"
#include "kernel/types/transforms.h"
#include "kernel/types/value_text.h"
#include "nunatak/kernel.h"

namespace nunatak::python {
namespace {

Literal typed_literal(std::string_view type_name, std::string_view text) {
  const Type type = Type::parse(type_name);
  if (auto value = parse_value(type, text)) return {type, std::move(*value)};
  fail(kInvalidArgument, "{} is not a valid {}", excerpt(text), type_name);
}

std::string kind_of(const Literal& literal) {
  constexpr const char* kNames[] = {"null", "boolean", "number", "text"};
  return literal.kind == Literal::Kind::kTyped ? literal.type.to_string()
                                               : kNames[static_cast<int>(literal.kind)];
}

void bind_syntax(nb::module_& module) {
  nb::class_<FilterSyntax>(module, "FilterSyntax")
      .def_static("parse",
                  [](std::string_view text) { return parse_filter(text, LikeRule::kPyIceberg); })
      .def_prop_ro("form",
                   [](const FilterSyntax& self) {
                     constexpr const char* kNames[] = {"and", "or", "not",  "=",  "<",
                                                       "<=",  ">",  ">=",   "in", "null",
                                                       "nan", "is", "like", "box"};
                     return kNames[static_cast<int>(self.form)];
                   })
      .def_ro("operands", &FilterSyntax::operands)
      .def_ro("column", &FilterSyntax::column)
      .def_ro("literals", &FilterSyntax::literals)
      .def_ro("negated", &FilterSyntax::negated);
}

}  // namespace

void bind_filters(nb::module_& module) {
  nb::class_<Literal>(module, "Literal")
      .def(nb::init<>())
      .def_static("text", [](std::string text) { return Literal(std::move(text)); })
      .def_static("boolean", [](bool flag) { return Literal(flag); })
      .def_static("number",
                  [](std::string digits) {
                    Literal number(std::move(digits));
                    number.kind = Literal::Kind::kNumber;
                    return number;
                  })
      .def_static("typed", typed_literal)
      .def_ro("text_form", &Literal::text)
      .def_prop_ro("kind", kind_of)
      .def_prop_ro("value", [](const Literal& self) { return to_python(self.value); })
      // Days or ticks since 1970.
      .def_static("count", [](std::string_view type, int64_t count) {
        return Literal(Type::parse(type), count);
      });
  module.def("apply_transform", [](std::string_view transform, std::string_view type_name,
                                   const Literal& literal) {
    const Field source{.name = "value", .type = Type::parse(type_name)};
    const Transform parsed = parse_transform(transform);
    return std::pair(
        result_type(parsed, source.type).to_string(),
        to_python(kernel::partition_value(parsed, source.type, to_value(literal, source))));
  });

  using Op = Expression::Op;
  nb::enum_<Op>(module, "Op")
      .value("AND", Op::kAnd)
      .value("OR", Op::kOr)
      .value("NOT", Op::kNot)
      .value("IS_NULL", Op::kIsNull)
      .value("LESS", Op::kLess)
      .value("LESS_OR_EQUAL", Op::kLessOrEqual)
      .value("IN", Op::kIn)
      .value("STARTS_WITH", Op::kStartsWith)
      .value("LIKE", Op::kLike)
      .value("IN_BOX", Op::kInBox);
  nb::class_<Expression>(module, "Expression")
      .def_static("of",
                  [](Op op, std::vector<Expression> operands) {
                    return Expression{op, std::move(operands)};
                  })
      .def_static("test",
                  [](Op op, std::vector<std::string> column, std::vector<Literal> literals) {
                    return Expression{op, {}, std::move(column), std::move(literals)};
                  });
  bind_syntax(module);
}

}  // namespace nunatak::python
