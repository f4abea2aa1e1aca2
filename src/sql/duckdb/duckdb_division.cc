// DuckDB divides and averages decimals as doubles, and divides by zero. Here both are exact or
// fail.

#include <arrow/util/decimal.h>
#include <duckdb/catalog/catalog_entry/aggregate_function_catalog_entry.hpp>
#include <duckdb/catalog/catalog_entry/scalar_function_catalog_entry.hpp>
#include <duckdb/main/extension/extension_loader.hpp>
#include <duckdb/planner/expression/bound_function_expression.hpp>

#include "kernel/types/values.h"
#include "sql/duckdb/duckdb_bridge.h"

namespace nunatak {
namespace {

using Id = db::LogicalTypeId;
using Arguments = db::vector<db::unique_ptr<db::Expression>>;

constexpr int kDigits = 38;
constexpr int kLongDigits = 18;

// Ten more decimals, up to 18; and 18 if the divisor may be so large that ten would show nothing.
int quotient_scale(int scale, int divisor_digits = 0) {
  return std::min(scale + (divisor_digits > 10 ? kLongDigits : 10), std::max(scale, kLongDigits));
}

Int128 widened(int64_t value) { return value; }
Int128 widened(db::hugeint_t value) { return (Int128{value.upper} << 64) | value.lower; }

[[noreturn]] void fail_division_by_zero() {
  throw db::OutOfRangeException("division by zero; for a null instead, divide by nullif(x, 0)");
}

arrow::Decimal256 to_256(Int128 value) {
  return arrow::Decimal256(
      arrow::Decimal128(static_cast<int64_t>(value >> 64), static_cast<uint64_t>(value)));
}

// dividend * 10^shift / divisor, rounded half away from zero.
db::hugeint_t divide(Int128 dividend, int shift, Int128 divisor) {
  if (divisor == 0) fail_division_by_zero();
  const bool is_negative = (dividend < 0) != (divisor < 0);
  dividend = dividend < 0 ? -dividend : dividend;
  divisor = divisor < 0 ? -divisor : divisor;
  Int128 quotient = 0;
  Int128 remainder = 0;
  bool fits = true;
  if (Int128 scaled = 0;
      shift <= kDigits && !__builtin_mul_overflow(dividend, power_of_ten(shift), &scaled)) {
    quotient = scaled / divisor;
    remainder = scaled - quotient * divisor;
  } else {
    // In steps, as on paper, so that each scaled remainder has at most 76 digits.
    quotient = dividend / divisor;
    remainder = dividend % divisor;
    for (int step = 0; shift > 0 && fits; shift -= step) {
      step = std::min(shift, kDigits);
      const auto [digits, rest] = unwrap(
          arrow::Decimal256(to_256(remainder).IncreaseScaleBy(step)).Divide(to_256(divisor)));
      const auto low = [](const arrow::Decimal256& value) {
        return (Int128{value.little_endian_array()[1]} << 64) | value.little_endian_array()[0];
      };
      fits = !__builtin_mul_overflow(quotient, power_of_ten(step), &quotient) &&
             !__builtin_add_overflow(quotient, low(digits), &quotient);
      remainder = low(rest);
    }
  }
  fits = fits && quotient < power_of_ten(kDigits);
  if (fits && remainder >= divisor - remainder) ++quotient;
  if (!fits || quotient == power_of_ten(kDigits))
    throw db::OutOfRangeException(
        "a quotient has more than 38 digits; cast its operands to DOUBLE");
  if (is_negative) quotient = -quotient;
  return {static_cast<int64_t>(quotient >> 64), static_cast<uint64_t>(quotient)};
}

// Of the two widths that our functions take.
db::LogicalType operand_type(const db::LogicalType& given) {
  uint8_t width = 0;
  uint8_t scale = 0;
  if (!given.GetDecimalProperties(width, scale))
    throw db::BinderException("%s cannot be divided as a decimal; cast it", given.ToString());
  return db::LogicalType::DECIMAL(width <= kLongDigits ? kLongDigits : kDigits, scale);
}

bool is_narrow(const db::LogicalType& decimal) {
  return decimal.InternalType() == db::PhysicalType::INT64;
}

int scale_of(const db::Vector& decimals) { return db::DecimalType::GetScale(decimals.GetType()); }

template <typename Left, typename Right>
void divide_columns(db::DataChunk& arguments, db::ExpressionState&, db::Vector& result) {
  const int shift = scale_of(result) - scale_of(arguments.data[0]) + scale_of(arguments.data[1]);
  db::BinaryExecutor::Execute<Left, Right, db::hugeint_t>(
      arguments.data[0], arguments.data[1], result, arguments.size(),
      [shift](Left left, Right right) { return divide(widened(left), shift, widened(right)); });
}

db::unique_ptr<db::FunctionData> bind_division(db::ClientContext&, db::ScalarFunction& function,
                                               Arguments& arguments) {
  using Wide = db::hugeint_t;
  const db::LogicalType left = operand_type(arguments[0]->return_type);
  const db::LogicalType right = operand_type(arguments[1]->return_type);
  function.arguments = {left, right};
  uint8_t width = 0;
  uint8_t scale = 0;
  arguments[1]->return_type.GetDecimalProperties(width, scale);
  function.SetReturnType(db::LogicalType::DECIMAL(
      kDigits, quotient_scale(db::DecimalType::GetScale(left), width - scale)));
  function.SetFunctionCallback(
      is_narrow(left)
          ? (is_narrow(right) ? divide_columns<int64_t, int64_t> : divide_columns<int64_t, Wide>)
          : (is_narrow(right) ? divide_columns<Wide, int64_t> : divide_columns<Wide, Wide>));
  return nullptr;
}

void multiply_rounding(db::DataChunk& arguments, db::ExpressionState&, db::Vector& result) {
  using Wide = db::hugeint_t;
  const int excess = scale_of(arguments.data[0]) + scale_of(arguments.data[1]) - scale_of(result);
  db::BinaryExecutor::Execute<Wide, Wide, Wide>(
      arguments.data[0], arguments.data[1], result, arguments.size(), [&](Wide left, Wide right) {
        const auto product = (to_256(widened(left)) * to_256(widened(right))).ReduceScaleBy(excess);
        if (!product.FitsInPrecision(kDigits))
          throw db::OutOfRangeException(
              "a product has more than 38 digits; cast its operands to DOUBLE");
        const auto words = product.little_endian_array();
        return Wide(static_cast<int64_t>(words[1]), words[0]);
      });
}

// Binding may choose another callback, so ours go around the one that DuckDB has.
struct OwnBinding : db::ScalarFunctionInfo {
  explicit OwnBinding(db::bind_scalar_function_t callback) : bind(callback) {}

  db::bind_scalar_function_t bind;
};

// A product has the decimals of both factors. Those of two quotients would leave no whole digits.
db::unique_ptr<db::FunctionData> bind_product(db::ClientContext& context,
                                              db::ScalarFunction& function, Arguments& arguments) {
  constexpr int kMaxExactScale = 24;
  const auto scale = [&](size_t i) {
    const db::LogicalType& type = arguments[i]->return_type;
    return type.id() == Id::DECIMAL ? db::DecimalType::GetScale(type) : 0;
  };
  if (scale(0) + scale(1) <= kMaxExactScale || std::min(scale(0), scale(1)) == 0)
    return function.GetExtraFunctionInfo().Cast<OwnBinding>().bind(context, function, arguments);
  function.arguments = {db::LogicalType::DECIMAL(kDigits, scale(0)),
                        db::LogicalType::DECIMAL(kDigits, scale(1))};
  function.SetReturnType(
      db::LogicalType::DECIMAL(kDigits, std::max({scale(0), scale(1), kLongDigits})));
  function.SetFunctionCallback(multiply_rounding);
  function.SetStatisticsCallback(nullptr);
  return nullptr;
}

// DuckDB aligns a state to eight bytes only.
struct Mean {
  db::hugeint_t sum;
  int64_t count;
};

struct Averaging {
  static bool IgnoreNull() { return true; }

  template <typename State>
  static void Initialize(State& state) {
    state = {0, 0};
  }

  template <typename Input, typename State, typename>
  static void Operation(State& state, const Input& input, db::AggregateUnaryInput&) {
    add(state, widened(input), 1);
  }

  template <typename Input, typename State, typename>
  static void ConstantOperation(State& state, const Input& input, db::AggregateUnaryInput&,
                                db::idx_t count) {
    for (db::idx_t i = 0; i < count; ++i) add(state, widened(input), 1);
  }

  template <typename State, typename>
  static void Combine(const State& source, State& target, db::AggregateInputData&) {
    add(target, widened(source.sum), source.count);
  }

  template <typename Result, typename State>
  static void Finalize(State& state, Result& target, db::AggregateFinalizeData& data) {
    if (state.count == 0) return data.ReturnNull();
    target = divide(widened(state.sum), data.input.bind_data->Cast<Shift>().digits, state.count);
  }

  struct Shift : db::FunctionData {
    explicit Shift(int count) : digits(count) {}
    db::unique_ptr<db::FunctionData> Copy() const override { return db::make_uniq<Shift>(digits); }
    bool Equals(const db::FunctionData& other) const override {
      return digits == other.Cast<Shift>().digits;
    }

    int digits;
  };

  static void add(Mean& mean, Int128 value, int64_t count) {
    Int128 sum = 0;
    if (__builtin_add_overflow(widened(mean.sum), value, &sum))
      throw db::OutOfRangeException("the sum for an average has more than 38 digits");
    mean = {{static_cast<int64_t>(sum >> 64), static_cast<uint64_t>(sum)}, mean.count + count};
  }
};

db::unique_ptr<db::FunctionData> bind_average(db::ClientContext&, db::AggregateFunction& function,
                                              Arguments& arguments) {
  using Function = db::AggregateFunction;
  const db::LogicalType given = operand_type(arguments[0]->return_type);
  const int scale = db::DecimalType::GetScale(given);
  const db::LogicalType result = db::LogicalType::DECIMAL(kDigits, quotient_scale(scale));
  function =
      is_narrow(given)
          ? Function::UnaryAggregate<Mean, int64_t, db::hugeint_t, Averaging>(given, result)
          : Function::UnaryAggregate<Mean, db::hugeint_t, db::hugeint_t, Averaging>(given, result);
  function.name = "avg";
  function.order_dependent = db::AggregateOrderDependent::NOT_ORDER_DEPENDENT;
  return db::make_uniq<Averaging::Shift>(quotient_scale(scale) - scale);
}

template <typename Number>
void refuse_zero_divisors(db::DataChunk& arguments) {
  db::UnifiedVectorFormat left;
  db::UnifiedVectorFormat right;
  arguments.data[0].ToUnifiedFormat(arguments.size(), left);
  arguments.data[1].ToUnifiedFormat(arguments.size(), right);
  const Number* divisors = db::UnifiedVectorFormat::GetData<Number>(right);
  const bool is_constant = arguments.data[1].GetVectorType() == db::VectorType::CONSTANT_VECTOR;
  if (is_constant && divisors[0] != Number(0)) return;
  for (db::idx_t row = 0; row < arguments.size(); ++row) {
    const db::idx_t at = right.sel->get_index(row);
    if (divisors[at] == Number(0) && right.validity.RowIsValid(at) &&
        left.validity.RowIsValid(left.sel->get_index(row)))
      fail_division_by_zero();
  }
}

void refuse_zero(db::DataChunk& arguments) {
  using enum db::PhysicalType;
  switch (arguments.data[1].GetType().InternalType()) {
    case FLOAT: return refuse_zero_divisors<float>(arguments);
    case DOUBLE: return refuse_zero_divisors<double>(arguments);
    case INT8: return refuse_zero_divisors<int8_t>(arguments);
    case INT16: return refuse_zero_divisors<int16_t>(arguments);
    case INT32: return refuse_zero_divisors<int32_t>(arguments);
    case INT64: return refuse_zero_divisors<int64_t>(arguments);
    case INT128: return refuse_zero_divisors<db::hugeint_t>(arguments);
    case UINT8: return refuse_zero_divisors<uint8_t>(arguments);
    case UINT16: return refuse_zero_divisors<uint16_t>(arguments);
    case UINT32: return refuse_zero_divisors<uint32_t>(arguments);
    case UINT64: return refuse_zero_divisors<uint64_t>(arguments);
    default: return refuse_zero_divisors<db::uhugeint_t>(arguments);
  }
}

db::unique_ptr<db::FunctionData> bind_checked(db::ClientContext& context,
                                              db::ScalarFunction& function, Arguments& arguments) {
  const auto bind = function.GetExtraFunctionInfo().Cast<OwnBinding>().bind;
  auto data = bind != nullptr ? bind(context, function, arguments) : nullptr;
  function.SetFunctionCallback([run = function.GetFunctionCallback()](db::DataChunk& given,
                                                                      db::ExpressionState& state,
                                                                      db::Vector& result) {
    refuse_zero(given);
    run(given, state, result);
  });
  return data;
}

}  // namespace

void make_division_exact(db::ExtensionLoader& loader) {
  for (const std::string_view name : kDivisions) {
    for (db::ScalarFunction& function : loader.GetFunction(std::string(name)).functions.functions) {
      function.SetExtraFunctionInfo<OwnBinding>(function.GetBindCallback());
      function.SetBindCallback(bind_checked);
      function.SetFallible();
    }
  }
  for (db::ScalarFunction& function : loader.GetFunction("*").functions.functions) {
    if (function.arguments.at(0).id() != Id::DECIMAL) continue;
    function.SetExtraFunctionInfo<OwnBinding>(function.GetBindCallback());
    function.SetBindCallback(bind_product);
  }
  db::ScalarFunction division("/", {Id::DECIMAL, Id::DECIMAL}, Id::DECIMAL, nullptr, bind_division);
  division.SetFallible();
  loader.AddFunctionOverload(division);

  db::DatabaseInstance& database = loader.GetDatabaseInstance();
  const auto transaction = db::CatalogTransaction::GetSystemTransaction(database);
  auto& schema = db::Catalog::GetSystemCatalog(database).GetSchema(transaction, DEFAULT_SCHEMA);
  for (const char* name : {"avg", "mean"}) {
    auto entry = schema.GetEntry(transaction, db::CatalogType::AGGREGATE_FUNCTION_ENTRY, name);
    for (auto& function : entry->Cast<db::AggregateFunctionCatalogEntry>().functions.functions) {
      if (function.arguments.at(0).id() == Id::DECIMAL) function.bind = bind_average;
    }
  }
}

}  // namespace nunatak
