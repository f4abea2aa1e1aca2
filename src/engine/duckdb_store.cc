// Converts a value for a column. It is DuckDB's cast, except that it names the column, and refuses
// two losses that the cast would hide: a fraction that an integer drops, and a field that a struct
// does.

#include <duckdb/common/exception/conversion_exception.hpp>
#include <duckdb/execution/expression_executor.hpp>
#include <duckdb/planner/expression/bound_function_expression.hpp>

#include <cmath>

#include "base/text.h"
#include "engine/duckdb_bridge.h"

namespace nunatak {
namespace {

using enum TypeId;

bool is_integer(const Type& type) { return type.id == kInt || type.id == kLong; }

struct Slot : db::FunctionData {
  db::unique_ptr<db::FunctionData> Copy() const override { return db::make_uniq<Slot>(*this); }
  bool Equals(const db::FunctionData& other) const override {
    return field == other.Cast<Slot>().field;
  }

  Field field;
  std::optional<db::LogicalType> with_reals;  // Set if fractions may meet its integers.
};

const db::LogicalType& child_of(const db::LogicalType& nested, size_t index) {
  switch (nested.id()) {
    case db::LogicalTypeId::STRUCT: return db::StructType::GetChildType(nested, index);
    case db::LogicalTypeId::MAP: return child_of(db::ListType::GetChildType(nested), index);
    case db::LogicalTypeId::ARRAY: return db::ArrayType::GetChildType(nested);
    default: return db::ListType::GetChildType(nested);
  }
}

// Throws if a field would be lost, and tells whether a fraction may be.
bool may_round(const db::LogicalType& from, const Type& to) {
  const Type given = from_duckdb(from);
  if (given.id != to.id || !to.is_nested()) {
    const bool may_have_fraction =
        given.id == kFloat || given.id == kDouble || given.id == kString || given.scale > 0;
    return may_have_fraction && map_primitives(to, [](const Type& type) {
                                  return is_integer(type) ? kDouble : type;
                                }) != to;
  }
  const bool by_name = to.id == kStruct && !db::StructType::IsUnnamed(from);
  bool rounds = false;
  for (size_t i = 0; i < given.fields.size(); ++i) {
    const Field* target = by_name                ? find_child(to.fields, given.fields[i].name)
                          : i < to.fields.size() ? &to.fields[i]
                                                 : nullptr;
    if (target == nullptr) {
      fail(kInvalidArgument, "it has no field {}{}", excerpt(given.fields[i].name),
           suggestion(given.fields[i].name, names_of(to.fields)));
    }
    rounds |= may_round(child_of(from, i), target->type);
  }
  return rounds;
}

void refuse_fractions(db::Vector& reals, db::idx_t count, const Type& type) {
  reals.Flatten(count);
  if (is_integer(type)) {
    const auto* values = db::FlatVector::GetData<double>(reals);
    for (db::idx_t row = 0; row < count; ++row) {
      if (db::FlatVector::IsNull(reals, row) || values[row] == std::floor(values[row])) continue;
      fail(kInvalidArgument, "{} is not a whole number; round it or cast it", values[row]);
    }
    return;
  }
  if (!type.is_nested()) return;
  db::Vector& inner = type.id == kStruct ? reals : db::ListVector::GetEntry(reals);
  if (type.id != kStruct) count = db::ListVector::GetListSize(reals);
  if (type.id == kList) return refuse_fractions(inner, count, type.fields[0].type);
  inner.Flatten(count);
  for (size_t i = 0; i < type.fields.size(); ++i) {
    refuse_fractions(*db::StructVector::GetEntries(inner)[i], count, type.fields[i].type);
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
      if (!may_round(arguments[0]->return_type, field.type)) return;
      slot->with_reals = to_duckdb(map_primitives(
          field.type, [](const Type& type) { return is_integer(type) ? kDouble : type; }));
    });
  });
  return slot;
}

void convert(db::DataChunk& arguments, db::ExpressionState& state, db::Vector& result) {
  const auto& slot = state.expr.Cast<db::BoundFunctionExpression>().bind_info->Cast<Slot>();
  const db::idx_t rows = arguments.size();
  const auto cast_into = [&](db::Vector& target) {
    std::string problem;
    if (!db::VectorOperations::TryCast(state.GetContext(), arguments.data[0], target, rows,
                                       &problem) ||
        !problem.empty()) {
      fail(kInvalidArgument, "{}", problem);
    }
  };
  // Not kept as the query's failure: DuckDB also tries constants in branches that it never takes.
  try {
    cast_into(result);
    if (!slot.with_reals) return;
    db::Vector reals(*slot.with_reals, rows);
    cast_into(reals);
    refuse_fractions(reals, rows, slot.field.type);
  } catch (const std::exception& error) {
    throw db::ConversionException("column %s, of type %s: %s", excerpt(slot.field.name),
                                  slot.field.type.to_string(), db::ErrorData(error).RawMessage());
  }
}

}  // namespace

db::ScalarFunction store_function() {
  db::ScalarFunction function(std::string(kStoreFunction),
                              {db::LogicalType::ANY, db::LogicalType::INTEGER},
                              db::LogicalType::ANY, convert, bind);
  function.SetNullHandling(db::FunctionNullHandling::SPECIAL_HANDLING);
  function.SetFallible();
  // With nothing to convert it vanishes, and filters pass through to the scan.
  function.SetBindExpressionCallback([](db::FunctionBindExpressionInput& input) {
    const bool is_same =
        input.children[0]->return_type == to_duckdb(input.bind_data->Cast<Slot>().field.type);
    return is_same ? std::move(input.children[0]) : nullptr;
  });
  return function;
}

}  // namespace nunatak
