// Converts a value for a column. It is DuckDB's cast, except that it names the column, and refuses
// what kernel/types/fit.h does. As in any SQL, a number is rounded to the scale of a decimal.

#include <duckdb/common/exception/conversion_exception.hpp>
#include <duckdb/execution/expression_executor.hpp>
#include <duckdb/planner/expression/bound_columnref_expression.hpp>
#include <duckdb/planner/expression/bound_function_expression.hpp>
#include <duckdb/planner/expression_iterator.hpp>

#include "kernel/base/text.h"
#include "kernel/types/fit.h"
#include "kernel/types/values.h"
#include "sql/duckdb/checks/duckdb_losses.h"
#include "sql/duckdb/checks/duckdb_plan_checks.h"
#include "sql/duckdb/types/duckdb_extension_types.h"

namespace nunatak {
namespace {

using enum TypeId;

struct Slot : db::FunctionData {
  db::unique_ptr<db::FunctionData> Copy() const override { return db::make_uniq<Slot>(*this); }
  bool Equals(const db::FunctionData& other) const override {
    return field == other.Cast<Slot>().field && may_lose == other.Cast<Slot>().may_lose;
  }

  Field field;
  bool may_lose = false;
  // Set if some values may not fit: its type, with strings for all that need no check.
  std::optional<Type> checked;
};

const db::LogicalType& child_of(const db::LogicalType& nested, size_t index) {
  switch (nested.id()) {
    case db::LogicalTypeId::STRUCT: return db::StructType::GetChildType(nested, index);
    case db::LogicalTypeId::MAP: return child_of(db::ListType::GetChildType(nested), index);
    case db::LogicalTypeId::ARRAY: return db::ArrayType::GetChildType(nested);
    default: return db::ListType::GetChildType(nested);
  }
}

Type unchecked(const Type& type) {
  return map_primitives(type, [](const Type&) -> Type { return kString; });
}

bool needs_check(const Type& from, const Type& to) {
  if (!is_scalar(to) || !is_scalar_or_unknown(from)) return false;
  require_fit(from, to);
  const bool is_whole =
      from.id == kInt || from.id == kLong || (from.id == kDecimal && from.scale == 0);
  // DuckDB refuses a number that is out of range by itself.
  const bool is_safe =
      is_number(from) && is_number(to) && (to.id == kDecimal || is_floating(to) != is_whole);
  return fit_of(from, to) == Fit::kByValue && is_stored_as_number(to) && !is_safe;
}

// Throws if a field would be lost, or can never fit.
Type type_to_check(const db::LogicalType& from, Type to) {
  const Type given = from_duckdb(from);
  if (from.id() == db::LogicalTypeId::SQLNULL) return unchecked(to);
  if (given.id == kString || given.id == kVariant) return to;
  if (given.id != to.id || !to.is_nested()) return needs_check(given, to) ? to : unchecked(to);
  const bool by_name = to.id == kStruct && !db::StructType::IsUnnamed(from);
  Type checked = unchecked(to);
  for (size_t i = 0; i < given.fields.size(); ++i) {
    const Field* target = by_name                ? find_child(to.fields, given.fields[i].name)
                          : i < to.fields.size() ? &to.fields[i]
                                                 : nullptr;
    if (target == nullptr) {
      fail(kInvalidArgument, "it has no field {}{}", excerpt(given.fields[i].name),
           suggestion(given.fields[i].name, names_of(to.fields)));
    }
    if (target->type.id == kVariant && child_of(from, i) == db::LogicalType::VARCHAR) {
      fail(kInvalidArgument, "text for a variant inside it needs parse_json, or a cast to VARIANT");
    }
    checked.fields[target - to.fields.data()].type = type_to_check(child_of(from, i), target->type);
  }
  return checked;
}

bool drops_zone(const db::Expression& value, const Slot& slot) {
  const Type& type = slot.field.type;
  return !slot.may_lose && value.return_type.id() == db::LogicalTypeId::TIMESTAMP_TZ &&
         is_timestamp(type) && !is_zoned(type);
}

bool is_from_clock(const db::Expression& value, const ColumnSources& sources) {
  if (value.GetExpressionClass() == db::ExpressionClass::BOUND_COLUMN_REF) {
    const auto source = sources.find(value.Cast<db::BoundColumnRefExpression>().binding);
    return source != sources.end() && is_from_clock(*source->second, sources);
  }
  if (value.GetExpressionClass() == db::ExpressionClass::BOUND_FUNCTION) {
    const auto& call = value.Cast<db::BoundFunctionExpression>();
    if (call.children.empty()) return true;
  }
  int zoned = 0;
  int clocks = 0;
  db::ExpressionIterator::EnumerateChildren(value, [&](const db::Expression& child) {
    if (child.return_type.id() != db::LogicalTypeId::TIMESTAMP_TZ) return;
    ++zoned;
    clocks += is_from_clock(child, sources);
  });
  return zoned > 0 && clocks == zoned;
}

// DuckDB would spell bytes outside ASCII as escapes.
void require_utf8(db::Vector& bytes, db::idx_t rows) {
  const db::Vector flat = flat_copy(bytes, rows);
  for (db::idx_t row = 0; row < rows; ++row) {
    if (!db::FlatVector::IsNull(flat, row)) fit_text(bytes_at(flat, row), kString);
  }
}

db::unique_ptr<db::FunctionData> bind(db::ClientContext& context, db::ScalarFunction& function,
                                      db::vector<db::unique_ptr<db::Expression>>& arguments) {
  QueryState& state = QueryState::of(context);
  auto slot = db::make_uniq<Slot>();
  const db::Value index = db::ExpressionExecutor::EvaluateScalar(context, *arguments[1]);
  const Field& field = slot->field = state.query.slots.at(index.GetValue<uint64_t>());
  state.guarded([&] {
    at_place("column " + excerpt(field.name), [&] {
      function.SetReturnType(to_duckdb(field.type));
      slot->may_lose =
          db::ExpressionExecutor::EvaluateScalar(context, *arguments[2]).GetValue<bool>();
      // The whole plan is needed to tell whether a zone may go.
      if (slot->may_lose || drops_zone(*arguments[0], *slot)) return;
      Type checked = type_to_check(arguments[0]->return_type, field.type);
      if (checked != unchecked(field.type)) slot->checked = std::move(checked);
    });
  });
  return slot;
}

void convert(db::DataChunk& arguments, db::ExpressionState& state, db::Vector& result) {
  const auto& slot = state.expr.Cast<db::BoundFunctionExpression>().bind_info->Cast<Slot>();
  const db::idx_t rows = arguments.size();
  const Type& type = slot.field.type;
  const db::LogicalTypeId from = arguments.data[0].GetType().id();
  // Text for a variant is JSON, as it is in a loaded file.
  const bool is_json = from == db::LogicalTypeId::VARCHAR && type.id == kVariant;
  const bool is_text = from == db::LogicalTypeId::BLOB && type.id == kString && !slot.may_lose;
  db::Vector source(is_text   ? db::LogicalType::VARCHAR
                    : is_json ? db::LogicalType::JSON()
                              : arguments.data[0].GetType(),
                    nullptr);
  source.Reinterpret(arguments.data[0]);
  // Not kept as the query's failure: DuckDB also tries constants in branches that it never takes.
  try {
    if (is_text) require_utf8(source, rows);
    if (slot.checked) refuse_losses(state.GetContext(), source, rows, *slot.checked);
    std::string problem;
    if (!try_cast(state.GetContext(), source, result, rows, problem) || !problem.empty()) {
      fail(kInvalidArgument, "{}", problem);
    }
  } catch (const std::exception& error) {
    throw db::ConversionException("column %s, of type %s: %s", excerpt(slot.field.name),
                                  slot.field.type.to_string(), db::ErrorData(error).RawMessage());
  }
}

}  // namespace

// The clock's time was given in no zone, so it may be stored as the session's local time.
void refuse_dropped_zone(const db::BoundFunctionExpression& call, const ColumnSources& sources) {
  if (call.function.name != kStoreFunction) return;
  const auto& slot = call.bind_info->Cast<Slot>();
  if (!drops_zone(*call.children[0], slot) || is_from_clock(*call.children[0], sources)) return;
  throw db::ConversionException(
      "column %s has the type %s, which has no place for a time zone; choose one with AT TIME ZONE",
      excerpt(slot.field.name), slot.field.type.to_string());
}

db::ScalarFunction store_function() {
  db::ScalarFunction function(
      std::string(kStoreFunction),
      {db::LogicalType::ANY, db::LogicalType::INTEGER, db::LogicalType::BOOLEAN},
      db::LogicalType::ANY, convert, bind);
  function.SetNullHandling(db::FunctionNullHandling::SPECIAL_HANDLING);
  function.SetFallible();
  // With nothing to convert it vanishes, and filters pass through to the scan.
  function.SetBindExpressionCallback([](db::FunctionBindExpressionInput& input) {
    const db::LogicalType& given = input.children[0]->return_type;
    const db::LogicalType wanted = to_duckdb(input.bind_data->Cast<Slot>().field.type);
    // A geometry in no particular coordinate system equals one in any.
    const bool is_same = given == wanted && from_duckdb(given) == from_duckdb(wanted);
    return is_same ? std::move(input.children[0]) : nullptr;
  });
  return function;
}

}  // namespace nunatak
