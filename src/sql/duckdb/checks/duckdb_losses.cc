#include "sql/duckdb/checks/duckdb_losses.h"

#include <duckdb/common/exception/conversion_exception.hpp>
#include <duckdb/common/type_visitor.hpp>
#include <duckdb/function/function_binder.hpp>
#include <duckdb/planner/expression/bound_constant_expression.hpp>
#include <duckdb/planner/expression_iterator.hpp>

#include "kernel/base/bytes.h"
#include "kernel/base/text.h"
#include "kernel/types/fit.h"
#include "kernel/types/values.h"
#include "sql/duckdb/types/duckdb_extension_types.h"

namespace nunatak {
namespace {

using enum TypeId;
using Id = db::LogicalTypeId;
using Class = db::ExpressionClass;

enum class Use { kStored, kCompared, kCast };

bool has_offset(std::string_view time) {
  if (time.find_first_of("+-Zz", time.find(':')) == time.npos) return false;
  const auto moment =
      time.find('-') < time.find(':') ? read_moment(time) : read_moment(str("2000-01-01 {}", time));
  return moment && moment->has_offset;
}

Loss loss_of(std::string_view text, const Type& type, Use use, bool is_in_utc) {
  // DuckDB would drop a date before a time, and whatever follows a date.
  const bool has_more = type.id == kTime ? read_moment(text).has_value()
                                         : type.id == kDate && !text.empty() && is_digit(text[0]) &&
                                               !read_moment(text);
  if (has_more && use != Use::kCast)
    throw db::ConversionException(describe_misfit(text, type, Loss::kNone));
  if (type.id == kTime) {
    return has_offset(text) ? Loss::kZone : use == Use::kCast ? Loss::kNone : loss_in(text, type);
  }
  if (type.id != kDate && !is_timestamp(type)) {
    if (text.find('_') == text.npos) return loss_in(text, type);
    std::string digits(text);
    std::erase(digits, '_');
    return loss_in(digits, type);
  }
  auto moment = read_moment(text);
  if (!moment) return Loss::kNone;
  // In UTC, it makes no difference whether an offset of zero is applied or ignored.
  if (use != Use::kStored && is_in_utc && moment->offset_seconds == 0) moment->has_offset = false;
  const Loss loss = loss_in(*moment, type);
  return use == Use::kCast && loss != Loss::kZone ? Loss::kNone : loss;
}

// `texts` has the shape of `type`, with text for each primitive.
void check_texts(db::Vector& texts, db::idx_t count, const Type& type, Use use, bool is_in_utc) {
  if (!is_stored_as_number(type) && !type.is_nested()) return;
  if (use == Use::kCast && (is_boolean_or_number(type) || type.id == kDate)) return;
  texts.Flatten(count);
  if (!type.is_nested()) {
    for (db::idx_t row = 0; row < count; ++row) {
      if (db::FlatVector::IsNull(texts, row)) continue;
      std::string_view text = trim(bytes_at(texts, row));
      // A string of JSON is cast without its quotes.
      if (text.size() > 1 && text[0] == '"' && text.back() == '"')
        text = text.substr(1, text.size() - 2);
      const Loss loss = loss_of(text, type, use, is_in_utc);
      // The cast itself reports a value that is out of range, or makes it null if it is a try.
      if (loss == Loss::kNone ||
          (loss == Loss::kRange && type.id != kBoolean && !is_floating(type)))
        continue;
      throw db::ConversionException(
          describe_misfit(text, type, loss) +
          (loss == Loss::kZone ? "; use TIMESTAMPTZ, and then AT TIME ZONE for a local time"
                               : "; cast it if that is meant"));
    }
    return;
  }
  db::Vector& inner = type.id == kStruct ? texts : db::ListVector::GetEntry(texts);
  if (type.id != kStruct) count = db::ListVector::GetListSize(texts);
  if (type.id == kList) return check_texts(inner, count, type.fields[0].type, use, is_in_utc);
  inner.Flatten(count);
  for (size_t i = 0; i < type.fields.size(); ++i)
    check_texts(*db::StructVector::GetEntries(inner)[i], count, type.fields[i].type, use,
                is_in_utc);
}

void check_values(db::ClientContext& context, db::Vector& values, db::idx_t rows, const Type& type,
                  Use use) {
  // Only text shows the fraction of every kind of number: a double loses that of a large decimal.
  db::Vector texts(to_duckdb(map_primitives(type, [](const Type&) -> Type { return kString; })),
                   rows);
  std::string problem;  // The cast to the type itself has it too.
  db::Vector flat = flat_copy(values, rows);
  try_cast(context, flat, texts, rows, problem);
  check_texts(texts, rows, type, use, QueryState::of(context).is_in_utc);
}

bool has_no_zone(const db::LogicalType& type) {
  if (type.IsNested()) return false;
  const Type ours = from_duckdb(type);
  return ours.id != kDate && is_temporal(ours) && !is_zoned(ours);
}

void make_lossless(db::ClientContext& context, db::unique_ptr<db::Expression>& text,
                   const db::LogicalType& type, bool is_written) {
  db::vector<db::unique_ptr<db::Expression>> arguments;
  arguments.push_back(std::move(text));
  arguments.push_back(db::make_uniq<db::BoundConstantExpression>(db::Value(type)));
  arguments.push_back(db::make_uniq<db::BoundConstantExpression>(db::Value::BOOLEAN(is_written)));
  text = db::FunctionBinder(context).BindScalarFunction(lossless_function(), std::move(arguments));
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

db::BoundCastExpression* implicit_cast(db::Expression& expression, const Query& query) {
  if (expression.GetExpressionClass() != Class::BOUND_CAST) return nullptr;
  auto& cast = expression.Cast<db::BoundCastExpression>();
  return is_implicit(cast, query) ? &cast : nullptr;
}

// The type that holds the operand whole, if its cast does not.
std::optional<Id> finer_type_for(const db::BoundCastExpression& cast) {
  const Type to = from_duckdb(cast.return_type);
  if (to.id != kDate && (!is_timestamp(to) || is_nanoseconds(to))) return std::nullopt;
  if (cast.child->return_type.id() == Id::TIMESTAMP_NS) return Id::TIMESTAMP_NS;
  if (cast.child->GetExpressionClass() != Class::BOUND_CONSTANT) return std::nullopt;
  const db::Value& value = cast.child->Cast<db::BoundConstantExpression>().value;
  if (value.IsNull() || value.type().id() != Id::VARCHAR || is_zoned(to)) return std::nullopt;
  const auto moment = read_moment(trim(db::StringValue::Get(value)));
  if (!moment) return std::nullopt;
  if (moment->nanoseconds % 1000 != 0) return Id::TIMESTAMP_NS;
  return to.id == kDate && moment->seconds % 86'400 + moment->nanoseconds != 0
             ? std::optional(Id::TIMESTAMP)
             : std::nullopt;
}

}  // namespace

std::optional<Moment> read_moment(std::string_view text) {
  if (const auto moment = parse_timestamp(text)) return moment;
  db::timestamp_t micros;
  Moment moment;
  db::string_t zone(nullptr, 0);
  int32_t nanos = 0;
  const auto outcome = db::Timestamp::TryConvertTimestampTZ(text.data(), text.size(), micros, true,
                                                            moment.has_offset, zone, &nanos);
  if (outcome != db::TimestampCastResult::SUCCESS || !db::Timestamp::IsFinite(micros))
    return std::nullopt;
  moment.has_offset |= zone.GetSize() > 0;
  moment.offset_seconds = moment.has_offset ? 1 : 0;  // Its size is not told.
  moment.seconds = floor_div<int64_t>(micros.value, 1'000'000);
  moment.nanoseconds = floor_mod<int64_t>(micros.value, 1'000'000) * 1000 + nanos;
  return moment;
}

void refuse_losses(db::ClientContext& context, db::Vector& values, db::idx_t rows,
                   const Type& type) {
  check_values(context, values, rows, type, Use::kStored);
}

void guard_cast_of_text(db::ClientContext& context, db::BoundCastExpression& cast) {
  const auto is_text = [](const db::LogicalType& type) {
    return type.id() == Id::VARCHAR || type.id() == Id::ENUM;
  };
  const db::LogicalType& from = cast.child->return_type;
  if (!db::TypeVisitor::Contains(from, is_text) &&
      (!from.IsNested() || from_duckdb(from).id != kVariant))
    return;
  const bool is_written =
      cast.try_cast || !is_text(from) || !is_implicit(cast, QueryState::of(context).query);
  const auto may_lose = [&](const db::LogicalType& type) {
    if (is_written || type.IsNested()) return has_no_zone(type);
    const Type ours = from_duckdb(type);
    return is_number(ours) || is_temporal(ours);
  };
  if (!db::TypeVisitor::Contains(cast.return_type, may_lose)) return;
  if (cast.child->GetExpressionClass() == Class::BOUND_CONSTANT) {
    db::Vector text(cast.child->Cast<db::BoundConstantExpression>().value);
    return check_values(context, text, 1, from_duckdb(cast.return_type),
                        is_written ? Use::kCast : Use::kCompared);
  }
  make_lossless(context, cast.child, cast.return_type, is_written);
}

void guard_from_json(db::ClientContext& context, db::BoundFunctionExpression& call) {
  const std::string& name = call.function.name;
  if (!name.starts_with("from_json") && !name.starts_with("json_transform")) return;
  if (!db::TypeVisitor::Contains(call.return_type, has_no_zone)) return;
  auto& json = call.children.at(0);
  json = db::BoundCastExpression::AddCastToType(context, std::move(json), db::LogicalType::JSON());
  make_lossless(context, json, call.return_type, true);
}

// Gives its first argument, unless the type of its second would not hold it whole.
db::ScalarFunction lossless_function() {
  const auto call = [](db::DataChunk& arguments, db::ExpressionState& state, db::Vector& result) {
    const bool is_written = arguments.data[2].GetValue(0).GetValue<bool>();
    check_values(state.GetContext(), arguments.data[0], arguments.size(),
                 from_duckdb(arguments.data[1].GetType()),
                 is_written ? Use::kCast : Use::kCompared);
    result.Reference(arguments.data[0]);
  };
  db::ScalarFunction function("lossless:", {Id::ANY, Id::ANY, Id::BOOLEAN}, Id::ANY, call);
  function.SetBindCallback([](db::ClientContext&, db::ScalarFunction& bound,
                              db::vector<db::unique_ptr<db::Expression>>& arguments) {
    bound.SetReturnType(arguments[0]->return_type);
    return db::unique_ptr<db::FunctionData>();
  });
  function.SetNullHandling(db::FunctionNullHandling::SPECIAL_HANDLING);
  function.SetFallible();
  return function;
}

void compare_without_loss(db::ClientContext& context, db::Expression& comparison) {
  const Query& query = QueryState::of(context).query;
  std::optional<Id> finest;
  db::ExpressionIterator::EnumerateChildren(comparison, [&](db::Expression& operand) {
    const db::BoundCastExpression* cast = implicit_cast(operand, query);
    const auto finer = cast != nullptr ? finer_type_for(*cast) : std::nullopt;
    if (finer && finest != Id::TIMESTAMP_NS) finest = finer;
  });
  if (!finest) return;
  db::ExpressionIterator::EnumerateChildren(
      comparison, [&](db::unique_ptr<db::Expression>& operand) {
        if (db::BoundCastExpression* cast = implicit_cast(*operand, query))
          operand = std::move(cast->child);
        if (operand->return_type.id() == Id::TIMESTAMP_TZ)  // DuckDB has no direct cast.
          operand =
              db::BoundCastExpression::AddCastToType(context, std::move(operand), Id::TIMESTAMP);
        operand = db::BoundCastExpression::AddCastToType(context, std::move(operand), *finest);
      });
}

}  // namespace nunatak
