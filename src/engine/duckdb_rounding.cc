#include "engine/duckdb_rounding.h"

#include <duckdb/common/exception/conversion_exception.hpp>
#include <duckdb/common/type_visitor.hpp>
#include <duckdb/function/function_binder.hpp>
#include <duckdb/planner/expression/bound_constant_expression.hpp>

#include "base/text.h"
#include "engine/duckdb_extension_types.h"

namespace nunatak {
namespace {

using enum TypeId;
using Id = db::LogicalTypeId;

// The place of the last digit that is not zero: 2 for 1.250, and -1 for 1.2e2.
int64_t decimal_places(std::string_view number) {
  if (number.find_first_not_of("0123456789+-._eE") != number.npos) return 0;
  const std::string_view digits = number.substr(0, number.find_first_of("eE"));
  const size_t last = digits.find_last_of("123456789");
  if (last == digits.npos) return 0;
  const size_t point = std::min(digits.find('.'), digits.size());
  const auto digits_before = [&](size_t end) {
    return std::ranges::count_if(digits.substr(0, end), is_digit);
  };
  const int64_t places = digits_before(last + 1) - digits_before(point);
  if (digits.size() == number.size()) return places;
  std::string exponent(number.substr(digits.size() + 1));
  std::erase(exponent, '_');
  return places - parse_number<int>(exponent).value_or(exponent.starts_with('-') ? INT_MIN : 0);
}

// `texts` has the shape of `type`, with text for each primitive.
std::optional<std::string> find_in_texts(db::Vector& texts, db::idx_t count, const Type& type) {
  texts.Flatten(count);
  if (type.id == kInt || type.id == kLong || type.id == kDecimal) {
    for (db::idx_t row = 0; row < count; ++row) {
      if (db::FlatVector::IsNull(texts, row)) continue;
      const std::string_view text = trim(bytes_at(texts, row));
      if (decimal_places(text) > type.scale) return std::string(text);
    }
  }
  if (!type.is_nested()) return std::nullopt;
  db::Vector& inner = type.id == kStruct ? texts : db::ListVector::GetEntry(texts);
  if (type.id != kStruct) count = db::ListVector::GetListSize(texts);
  if (type.id == kList) return find_in_texts(inner, count, type.fields[0].type);
  inner.Flatten(count);
  for (size_t i = 0; i < type.fields.size(); ++i) {
    db::Vector& field = *db::StructVector::GetEntries(inner)[i];
    if (auto found = find_in_texts(field, count, type.fields[i].type)) return found;
  }
  return std::nullopt;
}

void refuse_rounding(db::ClientContext& context, db::Vector& texts, db::idx_t rows,
                     const db::LogicalType& type) {
  if (const auto text = find_rounded(context, texts, rows, from_duckdb(type))) {
    throw db::ConversionException(
        str("the text {} would be rounded to fit {}; write a number, or cast it", excerpt(*text),
            type.ToString()));
  }
}

// A cast that DuckDB has added takes its operand's place in the query. A subquery has lost that
// place by now, but it was at a parenthesis: in the query's text, or in that of a view.
bool is_implicit(const db::BoundCastExpression& cast, const Query& query) {
  const db::optional_idx place = cast.GetQueryLocation();
  if (place == cast.child->GetQueryLocation()) return true;
  if (!place.IsValid() || cast.child->GetQueryLocation().IsValid()) return false;
  const auto opens_there = [at = place.GetIndex()](const std::string* text) {
    return text != nullptr && at < text->size() && (*text)[at] == '(';
  };
  return opens_there(&query.text) ||
         std::ranges::any_of(query.sources, [&](const Query::Source& source) {
           return opens_there(std::get_if<std::string>(&source));
         });
}

}  // namespace

std::optional<std::string> find_rounded(db::ClientContext& context, db::Vector& values,
                                        db::idx_t rows, const Type& type) {
  // Only text shows the fraction of every kind of number: a double loses that of a large decimal.
  db::Vector texts(to_duckdb(map_primitives(type, [](const Type&) -> Type { return kString; })),
                   rows);
  std::string problem;  // The cast to the type itself has it too.
  db::VectorOperations::TryCast(context, values, texts, rows, &problem);
  return find_in_texts(texts, rows, type);
}

void guard_text_as_number(db::ClientContext& context, db::BoundCastExpression& cast) {
  const Id from = cast.child->return_type.id();
  const auto is_exact_number = [](const db::LogicalType& type) {
    return type.IsIntegral() || type.id() == Id::DECIMAL;
  };
  if (cast.try_cast || (from != Id::VARCHAR && from != Id::ENUM) ||
      !db::TypeVisitor::Contains(cast.return_type, is_exact_number) ||
      !is_implicit(cast, QueryState::of(context).query)) {
    return;
  }
  if (cast.child->GetExpressionClass() == db::ExpressionClass::BOUND_CONSTANT) {
    db::Vector text(cast.child->Cast<db::BoundConstantExpression>().value);
    return refuse_rounding(context, text, 1, cast.return_type);
  }
  db::vector<db::unique_ptr<db::Expression>> arguments;
  arguments.push_back(std::move(cast.child));
  arguments.push_back(db::make_uniq<db::BoundConstantExpression>(db::Value(cast.return_type)));
  cast.child =
      db::FunctionBinder(context).BindScalarFunction(unrounded_function(), std::move(arguments));
}

// Gives its first argument, unless the type of its second would round it.
db::ScalarFunction unrounded_function() {
  const auto call = [](db::DataChunk& arguments, db::ExpressionState& state, db::Vector& result) {
    db::Vector texts = flat_copy(arguments.data[0], arguments.size());
    refuse_rounding(state.GetContext(), texts, arguments.size(), arguments.data[1].GetType());
    result.Reference(arguments.data[0]);
  };
  db::ScalarFunction function("unrounded:", {Id::ANY, Id::ANY}, Id::ANY, call);
  function.SetBindCallback([](db::ClientContext&, db::ScalarFunction& bound,
                              db::vector<db::unique_ptr<db::Expression>>& arguments) {
    bound.SetReturnType(arguments[0]->return_type);
    return db::unique_ptr<db::FunctionData>();
  });
  function.SetNullHandling(db::FunctionNullHandling::SPECIAL_HANDLING);
  function.SetFallible();
  return function;
}

}  // namespace nunatak
