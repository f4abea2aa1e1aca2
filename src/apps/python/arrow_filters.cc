// The filters of pyarrow's datasets, which is the form in which DuckDB hands its own to a source.

#include <arrow/compute/api_scalar.h>
#include <arrow/compute/expression.h>

#include "apps/python/module.h"
#include "kernel/expr/predicate.h"
#include "kernel/types/traits.h"
#include "rows/arrow/arrow_types.h"
#include "rows/arrow/cells.h"
#include "rows/arrow/projection.h"
#include "rows/table/scan_impl.h"

namespace nunatak::python {
namespace {

namespace cp = arrow::compute;

// Throws for what is no plain column.
std::vector<std::string> path_of(const cp::Expression& column) {
  const arrow::FieldRef* ref = column.field_ref();
  if (ref == nullptr) fail(kUnsupported, "not a column");
  std::vector<std::string> path;
  for (const arrow::FieldRef& step : ref->IsNested() ? *ref->nested_refs() : std::vector{*ref}) {
    if (!step.IsName()) fail(kUnsupported, "not a name");
    path.push_back(*step.name());
  }
  return path;
}

std::vector<Literal> literals_of(const arrow::Datum& given) {
  const ArrayPtr array = given.is_scalar() ? unwrap(arrow::MakeArrayFromScalar(*given.scalar(), 1))
                                           : given.make_array();
  const auto schema = arrow::schema({arrow::field("value", array->type())});
  Fields fields = from_arrow(*schema);
  int last_id = 0;
  assign_ids(fields, last_id);
  if (array->null_count() > 0 || is_floating(fields[0].type))
    fail(kUnsupported, "not ordered alike");
  const Batch batch = Projection::by_name(*schema, fields)
                          .apply(arrow::RecordBatch::Make(schema, array->length(), {array}));
  std::vector<Literal> literals;
  for (int64_t row = 0; row < batch->num_rows(); ++row)
    literals.emplace_back(fields[0].type, value_at(*batch->column(0), row));
  return literals;
}

Expression test_for(const cp::Expression::Call& call) {
  const std::string& name = call.function_name;
  const Column column(path_of(call.arguments.at(0)));
  if (name == "is_valid") return !column.is_null();
  if (const auto* set = dynamic_cast<const cp::SetLookupOptions*>(call.options.get());
      name == "is_in" && set != nullptr && set->value_set.is_array())
    return column.in(literals_of(set->value_set));
  const arrow::Datum* constant = call.arguments.back().literal();
  if (constant == nullptr) return {};
  const Literal value = literals_of(*constant).at(0);
  if (name == "equal") return column == value;
  if (name == "less") return column < value;
  if (name == "less_equal") return column <= value;
  if (name == "greater") return column > value;
  return name == "greater_equal" ? column >= value : Expression();
}

// At least the rows of `filter`. What is not understood lets every row by.
Expression hint_for(const cp::Expression& filter, const Fields& columns) {
  const cp::Expression::Call* call = filter.call();
  if (call == nullptr || call->arguments.empty()) return {};
  if (call->function_name == "and_kleene" || call->function_name == "or_kleene") {
    Expression left = hint_for(call->arguments[0], columns);
    Expression right = hint_for(call->arguments.back(), columns);
    return call->function_name[0] == 'a' ? std::move(left) && std::move(right)
                                         : std::move(left) || std::move(right);
  }
  try {
    Expression test = test_for(*call);
    bind_filter(test, columns);
    return test;
  } catch (const Error&) {
    return {};
  }
}

}  // namespace

void bind_arrow_filters(nb::module_& module) {
  // Of a pickled filter: a hint for the scan, and the columns that it tests. None if it is of a
  // form that our Arrow does not know.
  module.def(
      "read_arrow_filter",
      [](const nb::bytes& stored,
         const Scan& scan) -> std::optional<std::pair<Expression, std::vector<std::string>>> {
        const auto filter =
            cp::Deserialize(arrow::Buffer::FromString(std::string(view_of(stored))));
        std::vector<std::string> tested;
        if (!filter.ok() || !tolerating({kUnsupported}, [&] {
              for (const arrow::FieldRef& ref : cp::FieldsInExpression(*filter))
                tested.push_back(path_of(cp::field_ref(ref))[0]);
            }))
          return std::nullopt;
        return std::pair(hint_for(*filter, scan.schema().fields), std::move(tested));
      });
}

}  // namespace nunatak::python
