// Iceberg's partition transforms, as functions. They lie in DuckDB's catalog "system", so Spark's
// system.bucket(16, id) finds them.

#include <duckdb/common/exception/conversion_exception.hpp>
#include <duckdb/common/vector_operations/unary_executor.hpp>
#include <duckdb/execution/expression_executor.hpp>
#include <duckdb/main/extension/extension_loader.hpp>
#include <duckdb/planner/expression/bound_function_expression.hpp>

#include "kernel/types/transforms.h"
#include "sql/duckdb/duckdb_bridge.h"

namespace nunatak {
namespace {

using Kind = Transform::Kind;

struct Binding : db::FunctionData {
  db::unique_ptr<db::FunctionData> Copy() const override { return db::make_uniq<Binding>(*this); }
  bool Equals(const db::FunctionData& other) const override {
    return transform == other.Cast<Binding>().transform && source == other.Cast<Binding>().source;
  }

  Transform transform;
  Type source;
  Type result;
};

void call(db::DataChunk& arguments, db::ExpressionState& state, db::Vector& result) {
  const auto& bound = state.expr.Cast<db::BoundFunctionExpression>().bind_info->Cast<Binding>();
  db::Vector& values = arguments.data.back();
  const bool is_bucket = bound.transform.kind == Kind::kBucket;
  if (is_bucket && bound.source.id == TypeId::kLong) {
    return db::UnaryExecutor::Execute<int64_t, int32_t>(
        values, result, arguments.size(), [&](int64_t value) {
          return static_cast<int32_t>(transform_integer(bound.transform, bound.source, value));
        });
  }
  if (is_bucket && bound.source.id == TypeId::kString) {
    return db::UnaryExecutor::Execute<db::string_t, int32_t>(
        values, result, arguments.size(), [&](const db::string_t& text) {
          return bucket_of_bytes({text.GetData(), text.GetSize()}, bound.transform.width);
        });
  }
  const bool is_constant = arguments.AllConstant();
  result.SetVectorType(db::VectorType::FLAT_VECTOR);
  for (db::idx_t row = 0; row < (is_constant ? 1 : arguments.size()); ++row) {
    const db::Value given = values.GetValue(row);
    const auto literal = given.IsNull() ? Literal() : from_duckdb(given);
    if (!literal)
      throw db::ConversionException("Iceberg has no such value as %s", given.ToString());
    result.SetValue(row, to_duckdb(bound.result,
                                   apply_transform(bound.transform, bound.source, literal->value)));
  }
  if (is_constant) result.SetVectorType(db::VectorType::CONSTANT_VECTOR);
}

template <Kind kKind>
db::unique_ptr<db::FunctionData> bind(db::ClientContext& context, db::ScalarFunction& function,
                                      db::vector<db::unique_ptr<db::Expression>>& arguments) {
  auto bound = db::make_uniq<Binding>();
  bound->transform.kind = kKind;
  if (arguments.size() == 2) {
    const db::Value width = arguments[0]->IsFoldable()
                                ? db::ExpressionExecutor::EvaluateScalar(context, *arguments[0])
                                : db::Value();
    if (width.IsNull() || width.GetValue<int64_t>() < 1 || width.GetValue<int64_t>() > INT32_MAX)
      throw db::BinderException("the first argument of system.%s must be a constant above 0",
                                function.name);
    bound->transform.width = width.GetValue<int>();
  }
  const db::LogicalType& given = arguments.back()->return_type;
  bound->source =
      given.id() == db::LogicalTypeId::SQLNULL ? TypeId::kTimestamp : from_duckdb(given);
  // Iceberg hashes an int as it does a long. A type that it lacks would hash as text, or as a
  // decimal.
  if (kKind == Kind::kBucket && bound->source.id == TypeId::kInt) bound->source = TypeId::kLong;
  const bool is_own =
      bound->source.id == TypeId::kString
          ? given.id() == db::LogicalTypeId::VARCHAR
          : bound->source.id != TypeId::kDecimal || given.id() == db::LogicalTypeId::DECIMAL;
  if (!is_own || !applies_to(bound->transform, bound->source))
    throw db::BinderException("system.%s takes no value of the type %s", function.name,
                              given.ToString());
  bound->result =
      kKind == Kind::kDay ? TypeId::kDate : result_type(bound->transform, bound->source);
  function.arguments.back() = to_duckdb(bound->source);
  function.SetReturnType(to_duckdb(bound->result));
  return bound;
}

}  // namespace

void register_transforms(db::ExtensionLoader& loader) {
  const auto add = [&](const char* name, bool has_width, db::bind_scalar_function_t binder) {
    db::ScalarFunction function(name, {db::LogicalType::ANY}, db::LogicalType::ANY, call, binder);
    if (has_width) function.arguments.insert(function.arguments.begin(), db::LogicalType::BIGINT);
    function.SetFallible();
    loader.RegisterFunction(function);
  };
  add("bucket", true, bind<Kind::kBucket>);
  add("truncate", true, bind<Kind::kTruncate>);
  add("years", false, bind<Kind::kYear>);
  add("months", false, bind<Kind::kMonth>);
  add("days", false, bind<Kind::kDay>);
  add("hours", false, bind<Kind::kHour>);
}

}  // namespace nunatak
