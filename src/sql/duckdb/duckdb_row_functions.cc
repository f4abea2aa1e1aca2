// Runs a query's RowFunctions: DuckDB's vectors become Values, a row at a time, and back.

#include <duckdb/common/exception/conversion_exception.hpp>
#include <duckdb/execution/expression_executor.hpp>
#include <duckdb/planner/expression/bound_function_expression.hpp>

#include "sql/duckdb/duckdb_bridge.h"

namespace nunatak {
namespace {

using Physical = db::PhysicalType;

struct Binding : db::FunctionData {
  explicit Binding(RowFunction given) : function(std::move(given)) {}
  db::unique_ptr<db::FunctionData> Copy() const override { return db::make_uniq<Binding>(*this); }
  bool Equals(const db::FunctionData& other) const override {
    return function.key == other.Cast<Binding>().function.key;
  }

  RowFunction function;
};

struct ThreadState : db::FunctionLocalState {
  explicit ThreadState(RowFunction::Body given) : body(std::move(given)) {}
  RowFunction::Body body;
};

// Calls `visit` with a zero of the C++ type that holds an integer of this physical type.
template <typename Visit>
auto with_integer_type(Physical type, Visit visit) {
  switch (type) {
    case Physical::INT8: return visit(int8_t{});
    case Physical::INT16: return visit(int16_t{});
    case Physical::INT32: return visit(int32_t{});
    case Physical::INT64: return visit(int64_t{});
    case Physical::INT128: return visit(Int128{});
    default: throw db::NotImplementedException("a function cannot take a value of this type");
  }
}

Value read(const db::RecursiveUnifiedVectorFormat& column, db::idx_t row) {
  const db::UnifiedVectorFormat& cells = column.unified;
  const db::idx_t at = cells.sel->get_index(row);
  if (!cells.validity.RowIsValid(at)) return {};
  const auto load = [&]<typename T>(T) { return db::Load<T>(cells.data + at * sizeof(T)); };
  Value::List items;
  switch (column.logical_type.InternalType()) {
    case Physical::BOOL: return load(false);
    case Physical::FLOAT: return double{load(0.0F)};
    case Physical::DOUBLE: return load(0.0);
    case Physical::VARCHAR: return load(db::string_t()).GetString();
    case Physical::STRUCT:  // Its fields have been sliced with it.
      for (const auto& field : column.children) items.push_back(read(field, row));
      return Value(std::move(items));
    case Physical::LIST: {
      const db::list_entry_t list = load(db::list_entry_t());
      for (db::idx_t i = list.offset; i < list.offset + list.length; ++i) {
        Value item = read(column.children[0], i);
        if (column.logical_type.id() == db::LogicalTypeId::MAP) {
          items.insert(items.end(), item.list().begin(), item.list().end());
        } else {
          items.push_back(std::move(item));
        }
      }
      return Value(std::move(items));
    }
    default:
      return with_integer_type(column.logical_type.InternalType(), [&](auto zero) {
        return column.logical_type.id() == db::LogicalTypeId::DECIMAL
                   ? Value(Int128{load(zero)})
                   : Value(static_cast<int64_t>(load(zero)));
      });
  }
}

void write(db::Vector& column, db::idx_t row, const Value& value) {
  if (value.is_null()) return db::FlatVector::SetNull(column, row, true);
  const auto store = [&]<typename T>(T cell) {
    db::Store(cell, db::FlatVector::GetData(column) + row * sizeof(T));
  };
  switch (column.GetType().InternalType()) {
    case Physical::BOOL: return store(value.boolean());
    case Physical::FLOAT: return store(static_cast<float>(value.real()));
    case Physical::DOUBLE: return store(value.real());
    case Physical::VARCHAR: return store(db::StringVector::AddStringOrBlob(column, value.bytes()));
    case Physical::STRUCT:
      for (size_t i = 0; const auto& field : db::StructVector::GetEntries(column))
        write(*field, row, value.list().at(i++));
      return;
    case Physical::LIST: {
      const Value::List& items = value.list();
      const bool is_map = column.GetType().id() == db::LogicalTypeId::MAP;
      const db::list_entry_t list(db::ListVector::GetListSize(column),
                                  items.size() / (is_map ? 2 : 1));
      db::ListVector::Reserve(column, list.offset + list.length);
      db::Vector& inner = db::ListVector::GetEntry(column);
      for (size_t i = 0; i < items.size(); ++i)
        is_map ? write(*db::StructVector::GetEntries(inner)[i % 2], list.offset + i / 2, items[i])
               : write(inner, list.offset + i, items[i]);
      db::ListVector::SetListSize(column, list.offset + list.length);
      return store(list);
    }
    default:
      with_integer_type(column.GetType().InternalType(), [&]<typename T>(T) {
        store(static_cast<T>(value.is<Int128>() ? value.unscaled() : value.integer()));
      });
  }
}

constexpr size_t kFirstArgument = 2;

void call(db::DataChunk& arguments, db::ExpressionState& state, db::Vector& result) {
  const auto& body = db::ExecuteFunctionState::GetFunctionState(state)->Cast<ThreadState>().body;
  const bool is_constant = arguments.AllConstant() && !state.expr.IsVolatile();
  const db::idx_t rows = is_constant ? 1 : arguments.size();
  const std::span given = std::span(arguments.data).subspan(kFirstArgument);
  std::vector<db::RecursiveUnifiedVectorFormat> columns(given.size());
  for (size_t i = 0; i < given.size(); ++i)
    db::Vector::RecursiveToUnifiedFormat(given[i], rows, columns[i]);
  std::vector<Value> values(given.size());
  result.SetVectorType(db::VectorType::FLAT_VECTOR);
  // Not kept as the query's failure: DuckDB also tries constants in branches that it never takes.
  try {
    for (db::idx_t row = 0; row < rows; ++row) {
      for (size_t i = 0; i < given.size(); ++i) {
        if (row == 0 || given[i].GetVectorType() != db::VectorType::CONSTANT_VECTOR)
          values[i] = read(columns[i], row);
      }
      write(result, row, body(values));
    }
  } catch (const Error& error) {
    if (error.code() == kUnsupported) throw db::NotImplementedException("%s", error.what());
    throw db::ConversionException("%s", error.what());
  }
  if (is_constant) result.SetVectorType(db::VectorType::CONSTANT_VECTOR);
}

}  // namespace

db::ScalarFunction row_function() {
  db::ScalarFunction function(std::string(kRowFunction),
                              {db::LogicalType::INTEGER, db::LogicalType::ANY},
                              db::LogicalType::ANY, call);
  function.varargs = db::LogicalType::ANY;
  function.SetBindCallback([](db::ClientContext& context, db::ScalarFunction& bound,
                              db::vector<db::unique_ptr<db::Expression>>& arguments)
                               -> db::unique_ptr<db::FunctionData> {
    const auto index =
        db::ExpressionExecutor::EvaluateScalar(context, *arguments[0]).GetValue<uint64_t>();
    const RowFunction& own = QueryState::of(context).query.functions.at(index);
    bound.SetReturnType(arguments[1]->return_type);
    if (own.is_random) bound.SetVolatile();
    return db::make_uniq<Binding>(own);
  });
  function.SetInitStateCallback(
      [](db::ExpressionState&, const db::BoundFunctionExpression&,
         db::FunctionData* binding) -> db::unique_ptr<db::FunctionLocalState> {
        return db::make_uniq<ThreadState>(binding->Cast<Binding>().function.start());
      });
  function.SetNullHandling(db::FunctionNullHandling::SPECIAL_HANDLING);
  function.SetFallible();
  return function;
}

}  // namespace nunatak
