// Constants, casts and kernels, as DuckDB is told of them.

#include "kernel/base/text.h"
#include "kernel/types/values.h"
#include "sql/spark/binder/compiler.h"

namespace nunatak::spark {
namespace {

std::string call_of(Query& query, RowFunction function, const DataType& result,
                    const TypedList& arguments) {
  const auto number =
      std::ranges::find(query.functions, function.key, &RowFunction::key) - query.functions.begin();
  if (number == std::ssize(query.functions)) query.functions.push_back(std::move(function));
  return str(R"("{}"({}, CAST(NULL AS {}){}{}))", kRowFunction, number, result.in_duckdb(),
             arguments.empty() ? "" : ", ", joined_sql(arguments));
}

std::optional<std::string> plain_sql(const DataType& type, const Value& value) {
  if (value.is_null()) return "NULL";
  if (type.is_integral() || type.is_interval()) return std::to_string(value.integer());
  const bool is_usual_date =
      type.kind == kDate && value.integer() > -700'000 && value.integer() < 2'900'000;
  const bool is_plain_text = type.kind == kString && value.bytes().find('\0') == std::string::npos;
  if (type.is_numeric() || type.kind == kBoolean || is_usual_date || is_plain_text)
    return in_quotes(text_of(value, type, Zone()), '\'');
  return std::nullopt;
}

// Whether DuckDB's cast gives what Spark's does, and fails where that does.
bool is_same_in_duckdb(const DataType& from, const DataType& to) {
  constexpr int kExactDigits = 15;
  if (from.is_integral()) return to.is_numeric() || to.kind == kString;
  if (from.kind == kDecimal)
    return (to.kind == kDecimal && to.scale >= from.scale) ||
           (to.kind == kDouble && from.precision <= kExactDigits);
  return (from.kind == kFloat && to.kind == kDouble) ||
         (from.kind == kBoolean && to.is_integral()) || (from.is_datetime() && to.kind == kDate);
}

// An integer that is written beside a decimal has only the digits that it needs.
void narrow_literals(std::span<Typed> values, Compiler& compiler) {
  if (values.size() != 2) return;
  for (const size_t i : {0, 1}) {
    Typed& value = values[i];
    if (value.is_literal && value.type.is_integral() && value.type.kind != kByte &&
        values[1 - i].type.kind == kDecimal)
      value =
          compiler.cast(value, type_of_decimal(std::to_string(value.constant.value().integer())));
  }
}

// The type of `from` with its structs' fields in the order of `to`.
DataType in_order_of(const DataType& from, const DataType& to) {
  if (from.kind != to.kind || from.items.size() != to.items.size()) return from;
  DataType ordered = from;
  for (size_t i = 0; i < to.items.size(); ++i) {
    const auto place = to.kind == kStruct ? from.find_field(to.names[i]) : i;
    if (!place) fail(kInvalidArgument, "{} has no field {}", from.to_sql(), excerpt(to.names[i]));
    ordered.items[i] = in_order_of(from.items[*place], to.items[i]);
    if (to.kind == kStruct) ordered.names[i] = from.names[*place];
  }
  return ordered;
}

// After a list of columns, Spark matches by name only the structs that lie in arrays and maps.
DataType with_inner_structs_in_order(DataType from, const DataType& to) {
  if (from.kind != kStruct || to.items.size() != from.items.size()) return in_order_of(from, to);
  for (size_t i = 0; i < from.items.size(); ++i)
    from.items[i] = with_inner_structs_in_order(from.items[i], to.items[i]);
  return from;
}

// Spark reads these words only in a constant.
std::optional<Expr> special_time(const Typed& value, const DataType& to) {
  if (!to.is_datetime() || value.type.kind != kString || !value.constant ||
      value.constant->is_null())
    return std::nullopt;
  const std::string word = to_lower(trim(value.constant->bytes()));
  if (word == "epoch") return literal(to, 0);
  if (word == "now") return call("now", {});
  for (const auto& [name, days] : {std::pair("yesterday", -1), {"today", 0}, {"tomorrow", 1}}) {
    if (word == name) return call("date_add", {call("current_date", {}), literal(kInt, days)});
  }
  return std::nullopt;
}

}  // namespace

Typed Compiler::constant(const DataType& type, const Value& value) {
  Typed made{.type = type, .constant = value};
  if (const auto plain = plain_sql(type, value)) {
    made.sql = str("CAST({} AS {})", *plain, type.in_duckdb());
    return made;
  }
  std::string key = "constant ";
  append_identity(key, value);
  made.sql = call_of(
      host.query(),
      {.key = key, .start = [value] { return [value](std::span<const Value>) { return value; }; }},
      type, {});
  return made;
}

Typed Compiler::kernel(const Kernel& body, const DataType& result, const TypedList& arguments) {
  const auto signature = std::make_shared<Row::Signature>(types_of(arguments), result, host.zone());
  std::string key =
      str("{} {} {}", reinterpret_cast<uintptr_t>(body.run), body.flags, result.to_string());
  for (const DataType& type : signature->types) {
    if (type.contains(kOther)) refuse("this use of a value of type {}", type.to_sql());
    key += " " + type.to_string();
  }
  const bool is_random = (body.flags & Kernel::kRandom) != 0;
  note({.is_random = is_random});
  const auto start = [body, signature] {
    return [body, signature,
            cache = std::vector<std::pair<std::string, std::any>>(signature->types.size())](
               std::span<const Value> values) mutable {
      if ((body.flags & Kernel::kSeesNulls) == 0 && std::ranges::any_of(values, &Value::is_null))
        return Value();
      const Row row(values, *signature, cache);
      if ((body.flags & Kernel::kNullOnError) == 0) return body.run(row);
      Value value;
      tolerating({kInvalidArgument}, [&] { value = body.run(row); });
      return value;
    };
  };
  return {result, call_of(host.query(), {key, start, is_random}, result, arguments)};
}

Typed Compiler::cast(Typed value, const DataType& to, bool or_null) {
  const DataType from = std::exchange(value.type, to);
  if (from == to) return value;
  if (!can_cast(from, to))
    fail(kInvalidArgument, "{} cannot be cast to {}", from.to_sql(), to.to_sql());
  const Typed given{
      .type = from, .sql = value.sql, .constant = std::exchange(value.constant, std::nullopt)};
  const auto differs_in = [&](Kind kind) { return from.contains(kind) || to.contains(kind); };
  if (const auto special = special_time(given, to)) {
    value.sql = cast(bind(*special, {}), to).sql;
  } else if (given.constant && given.constant->is_null()) {
    value.sql = constant(to, *(value.constant = Value())).sql;
  } else if (differs_in(kVariant) || differs_in(kOther)) {
    value.sql = from.kind == kVariant && to.kind != kOther
                    ? apply(or_null ? "try_variant_get" : "variant_get",
                            {given, constant(kString, "$"), constant(kString, to.to_sql())})
                          .sql
                    : str("{}CAST({} AS {})", or_null ? "TRY_" : "", value.sql, to.in_duckdb());
  } else if (Value folded; given.constant && tolerating({kInvalidArgument, kUnsupported}, [&] {
                             folded = cast_value(*given.constant, from, to, host.zone(), or_null);
                           })) {
    value.sql = constant(to, *(value.constant = folded)).sql;
  } else if (is_same_in_duckdb(from, to)) {
    value.sql = str("{}CAST({} AS {})", or_null ? "TRY_" : "", value.sql, to.in_duckdb());
  } else if (or_null) {
    value.sql =
        kernel([](const Row& r) { return cast_value(r[0], r.type(0), r.result(), r.zone(), true); },
               to, {given})
            .sql;
  } else {
    value.sql =
        kernel([](const Row& r) { return cast_value(r[0], r.type(0), r.result(), r.zone()); }, to,
               {given})
            .sql;
  }
  return value;
}

void Compiler::unify(std::span<Typed> values, std::string_view what, bool widens_text) {
  const DataType common = common_type(types_of(values), what, widens_text);
  for (Typed& value : values) value = cast(value, common);
}

void Compiler::unify_compared(std::span<Typed> values, std::string_view what) {
  narrow_literals(values, *this);
  // Fields are compared by position, whatever their names.
  for (Typed& value : values.subspan(1)) {
    if (value.type.kind != kStruct || value.type.names.size() != values[0].type.names.size())
      continue;
    value = cast(value, DataType::struct_of(values[0].type.names, value.type.items));
  }
  const bool is_arithmetic = what.size() == 1 && what.find_first_of("+-*/%") == 0;
  const auto is_exact = [](const Typed& value) {
    return value.type.is_numeric() && !value.type.is_floating();
  };
  if (!is_arithmetic || !std::ranges::all_of(values, is_exact) ||
      std::ranges::none_of(values, [](const Typed& value) { return value.type.kind == kDecimal; }))
    return unify(values, what);
  for (Typed& value : values) value = cast(value, as_decimal(value.type));
}

Typed Compiler::stored(Typed value, size_t slot, Storing how) {
  const Field field = host.query().slots.at(slot);
  const DataType to = DataType::of(field.type);
  return at_place("column " + excerpt(field.name), [&]() -> Typed {
    if ((how == Storing::kByName || how == Storing::kByListedColumns) &&
        value.type.contains(kStruct)) {
      const DataType ordered =
          (how == Storing::kByName ? in_order_of(value.type, to)
                                   : with_inner_structs_in_order(value.type, to));
      if (ordered != value.type)
        value = {ordered, str("CAST({} AS {})", value.sql, ordered.in_duckdb())};
    }
    const bool is_left_to_us =
        how == Storing::kAsArgument || (to.kind == kOther && value.type.kind != kNull);
    if (how == Storing::kByCast || (!is_left_to_us && can_assign(value.type, to)) ||
        (is_left_to_us && value.type.kind == kString && (to.is_datetime() || to.is_numeric()))) {
      value = cast(value, to);
    } else if (!is_left_to_us) {
      fail(kInvalidArgument, "a value of type {} cannot be stored as {} without a cast",
           value.type.to_sql(), to.to_sql());
    }
    const bool is_nothing = value.type.kind == kNull && value.constant;
    return {to,
            str(R"("{}"({}, {}, {}))", kStoreFunction, is_nothing ? "NULL" : value.sql, slot,
                how == Storing::kByCast),
            value.text};
  });
}

std::string Compiler::comparable(const Typed& value) {
  if (!is_orderable(value.type))
    fail(kInvalidArgument, "values of type {} cannot be compared or sorted", value.type.to_sql());
  if (!value.type.is_nested()) return value.sql;
  return kernel([](const Row& r) -> Value { return order_key(r[0]); }, kBinary, {value}).sql;
}

}  // namespace nunatak::spark
