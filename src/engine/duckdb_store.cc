// Converts a value for a column. It is DuckDB's cast, except that it names the column, and refuses
// losses that the cast would hide, such as a fraction that an integer drops or a field that a
// struct does.

#include <duckdb/common/exception/conversion_exception.hpp>
#include <duckdb/execution/expression_executor.hpp>
#include <duckdb/planner/expression/bound_function_expression.hpp>

#include "base/bytes.h"
#include "base/text.h"
#include "engine/duckdb_rounding.h"
#include "types/calendar.h"
#include "types/values.h"

namespace nunatak {
namespace {

using enum TypeId;

bool is_integer(const Type& type) { return type.id == kInt || type.id == kLong; }

struct Slot : db::FunctionData {
  db::unique_ptr<db::FunctionData> Copy() const override { return db::make_uniq<Slot>(*this); }
  bool Equals(const db::FunctionData& other) const override {
    return field == other.Cast<Slot>().field && is_strict == other.Cast<Slot>().is_strict;
  }

  Field field;
  bool is_strict = true;
  // Set if fractions may meet its integers: its type, with text for all else, which may round.
  std::optional<Type> integers;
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
    const bool may_have_fraction = given.id == kFloat || given.id == kDouble ||
                                   given.id == kString || given.id == kVariant || given.scale > 0;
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
    if (target->type.id == kVariant && child_of(from, i) == db::LogicalType::VARCHAR) {
      fail(kInvalidArgument, "text for a variant inside it needs parse_json, or a cast to VARIANT");
    }
    rounds |= may_round(child_of(from, i), target->type);
  }
  return rounds;
}

// DuckDB ignores what follows a date, and the offset of a time that is to have no zone.
void refuse_ignored_text(db::Vector& texts, db::Vector& result, db::idx_t count, const Type& type) {
  if (type.id != kDate && type.id != kTimestamp && type.id != kTimestampNs) return;
  if (type.id == kDate) {
    db::Vector whole(db::LogicalType::TIMESTAMP, count);
    return db::VectorOperations::DefaultCast(texts, whole, count);
  }
  db::UnifiedVectorFormat given;
  texts.ToUnifiedFormat(count, given);
  result.Flatten(count);
  for (db::idx_t row = 0; row < count; ++row) {
    if (db::FlatVector::IsNull(result, row)) continue;
    const db::string_t& cell =
        db::UnifiedVectorFormat::GetData<db::string_t>(given)[given.sel->get_index(row)];
    const std::string_view text(cell.GetData(), cell.GetSize());
    const auto moment = parse_timestamp(text);
    const int64_t stored =
        floor_div(db::FlatVector::GetData<int64_t>(result)[row], ticks_per_second(type));
    if (moment && moment->has_offset && moment->seconds != stored) {
      fail(kInvalidArgument, "{} has an offset, but the column has no time zone", excerpt(text));
    }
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
      const bool may_lose =
          db::ExpressionExecutor::EvaluateScalar(context, *arguments[2]).GetValue<bool>();
      slot->is_strict = !may_lose;
      if (may_lose || !may_round(arguments[0]->return_type, field.type)) return;
      slot->integers = map_primitives(
          field.type, [](const Type& type) { return is_integer(type) ? type : kString; });
    });
  });
  return slot;
}

void convert(db::DataChunk& arguments, db::ExpressionState& state, db::Vector& result) {
  const auto& slot = state.expr.Cast<db::BoundFunctionExpression>().bind_info->Cast<Slot>();
  const db::idx_t rows = arguments.size();
  const Type& type = slot.field.type;
  const db::LogicalTypeId from = arguments.data[0].GetType().id();
  // That column is TIMESTAMP_NS in UTC, to which DuckDB has no cast from an instant.
  const bool is_instant = from == db::LogicalTypeId::TIMESTAMP_TZ && type.id == kTimestampTzNs;
  // Text for a variant is JSON, as it is in a loaded file.
  const bool is_json = from == db::LogicalTypeId::VARCHAR && type.id == kVariant;
  db::Vector source(is_instant ? db::LogicalType::TIMESTAMP
                    : is_json  ? db::LogicalType::JSON()
                               : arguments.data[0].GetType(),
                    nullptr);
  source.Reinterpret(arguments.data[0]);
  // Not kept as the query's failure: DuckDB also tries constants in branches that it never takes.
  try {
    std::string problem;
    if (!db::VectorOperations::TryCast(state.GetContext(), source, result, rows, &problem) ||
        !problem.empty()) {
      fail(kInvalidArgument, "{}", problem);
    }
    if (slot.is_strict && from == db::LogicalTypeId::VARCHAR)
      refuse_ignored_text(source, result, rows, type);
    if (!slot.integers) return;
    if (const auto number = find_rounded(state.GetContext(), source, rows, *slot.integers)) {
      fail(kInvalidArgument, "{} is not a whole number; round it or cast it", *number);
    }
  } catch (const std::exception& error) {
    throw db::ConversionException("column %s, of type %s: %s", excerpt(slot.field.name),
                                  slot.field.type.to_string(), db::ErrorData(error).RawMessage());
  }
}

}  // namespace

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
