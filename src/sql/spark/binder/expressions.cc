// Names, subqueries, and the way to each other kind of expression.

#include "kernel/base/text.h"
#include "sql/spark/binder/function.h"

namespace nunatak::spark {
namespace {

using Form = Expr::Form;

// Some expressions repeat an operand, so nesting them can double the text at each level.
constexpr size_t kMaxSqlBytes = 64 << 20;

bool is_qualified_by(const Column& column, std::span<const std::string> qualifier) {
  return qualifier.size() <= column.qualifier.size() &&
         std::ranges::equal(qualifier, std::span(column.qualifier).last(qualifier.size()),
                            equals_ignoring_case);
}

// Gives how many parts of the path it has taken, too.
std::pair<const Column*, size_t> find_column(const BoundFrom* from, const Names& path) {
  for (const bool is_hidden : {false, true}) {
    for (size_t parts = from != nullptr ? path.size() : 0; parts > 0; --parts) {
      const Column* found = nullptr;
      for (const Column& column : from->columns) {
        const bool counts = column.needs_qualifier ? parts > 1 : column.is_hidden == is_hidden;
        if (!counts || !equals_ignoring_case(column.name, path[parts - 1]) ||
            !is_qualified_by(column, std::span(path).first(parts - 1)))
          continue;
        if (found != nullptr && found->sql != column.sql)
          fail(kInvalidArgument, "the name {} is ambiguous", excerpt(join(path, ".")));
        found = &column;
      }
      if (found != nullptr) return {found, parts};
    }
  }
  return {};
}

const Typed* find_alias(const TypedList& aliases, const std::string& name) {
  const Typed* found = nullptr;
  for (const Typed& alias : aliases) {
    if (!equals_ignoring_case(alias.column_name(), name)) continue;
    if (found != nullptr && found->sql != alias.sql)
      fail(kInvalidArgument, "the name {} is ambiguous", excerpt(name));
    found = &alias;
  }
  return found;
}

std::string literal_text(const DataType& type, const Value& value, const Zone& zone) {
  if (value.is_null()) return "NULL";
  if (type.kind == kBinary) return str("X'{}'", to_hex(value.bytes()));
  const std::string text = text_of(value, type, zone);
  return type.is_datetime() ? str("{} '{}'", type.to_sql(), text) : text;
}

DataType type_of(const Literal& given) {
  switch (given.kind) {
    case Literal::Kind::kNull: return kNull;
    case Literal::Kind::kBoolean: return kBoolean;
    case Literal::Kind::kText: return kString;
    case Literal::Kind::kNumber:
      return parse_number<int32_t>(given.text)   ? kInt
             : parse_number<int64_t>(given.text) ? kLong
             : given.text.find_first_not_of("-0123456789") == given.text.npos
                 ? type_of_decimal(given.text)
                 : kDouble;
    default: return DataType::of(given.type);
  }
}

}  // namespace

void Traits::add(const Traits& more) {
  varies |= more.varies;
  is_random |= more.is_random;
  aggregates |= more.aggregates;
  has_window |= more.has_window;
  if (loose_column.empty()) loose_column = more.loose_column;
}

Typed Compiler::bind(const Expr& expression, const Scope& scope) {
  Traits outer = std::exchange(traits_, {});
  Typed value = placed(expression.offset, [&] {
    Typed made = bind_form(expression, scope);
    if (made.sql.size() > kMaxSqlBytes)
      fail(kInvalidArgument, "this expression is too large once it is written out");
    return made;
  });
  value.traits = std::move(traits_);
  if (std::ranges::count(scope.keys, value.sql) > 0) value.traits.loose_column.clear();
  traits_ = std::move(outer);
  traits_.add(value.traits);
  return value;
}

Typed Compiler::bind_condition(const Expr& expression, const Scope& scope,
                               std::string_view clause) {
  const Typed test = bind(expression, scope);
  return placed(expression.offset, [&] {
    if (test.type.kind != kBoolean && test.type.kind != kNull)
      fail(kInvalidArgument, "{} takes a BOOLEAN, not {}", clause, test.type.to_sql());
    if (test.traits.has_window) fail(kInvalidArgument, "{} cannot hold a window function", clause);
    return cast(test, kBoolean);
  });
}

Typed Compiler::bind_form(const Expr& expression, const Scope& scope) {
  switch (expression.form) {
    case Form::kLiteral: {
      Typed value = constant(expression.type, expression.value);
      value.text = literal_text(expression.type, expression.value, host.zone());
      value.is_literal = true;
      return value;
    }
    case Form::kParameter: {
      const std::vector<Literal>& all = host.query().parameters;
      const auto number = static_cast<size_t>(expression.value.integer());
      if (number - 1 >= all.size())
        fail(kInvalidArgument, "no value was given for the parameter ${}", number);
      const Literal& given = all[number - 1];
      const DataType type = type_of(given);
      if (given.kind == Literal::Kind::kTyped)
        return {type, str("CAST(${} AS {})", number, type.in_duckdb()), "?"};
      return bind_form(
          literal(type, type.kind == kNull ? Value()
                                           : cast_value(given.text, kString, type, host.zone())),
          scope);
    }
    case Form::kName: return bind_name(expression, scope);
    case Form::kCall:
      if (function_of(expression) == "not" && expression.arguments.size() == 1 &&
          expression.arguments[0].form == Form::kInQuery)
        return bind_in_query(expression.arguments[0], scope, true);
      return bind_call(expression, scope);
    case Form::kInQuery: return bind_in_query(expression, scope, false);
    case Form::kField: return field_of(bind(expression.arguments[0], scope), expression.names[0]);
    case Form::kCast: {
      const bool is_try = expression.value.boolean();
      Typed value = cast(bind(expression.arguments[0], scope), expression.type, is_try);
      value.text =
          str("{}CAST({} AS {})", is_try ? "TRY_" : "", value.text, expression.type.to_sql());
      value.is_literal = false;
      return value;
    }
    case Form::kAlias: {
      if (expression.names.size() > 1)
        fail(kInvalidArgument, "only a generator takes several names");
      Typed value = bind(expression.arguments[0], scope);
      value.name = expression.names[0];
      value.text += " AS " + value.name;
      return value;
    }
    case Form::kStar: fail(kInvalidArgument, "* cannot stand here");
    case Form::kLambda: fail(kInvalidArgument, "a lambda cannot stand here");
    default: return bind_subquery(expression, scope);
  }
}

std::optional<Typed> Compiler::find_name(const Names& path, const Scope& scope) {
  const auto local =
      std::find_if(scope.locals.rbegin(), scope.locals.rend(),
                   [&](const Typed& one) { return equals_ignoring_case(one.name, path[0]); });
  std::optional<Typed> value;
  size_t parts = 1;
  const Typed* alias =
      scope.aliases_come == Scope::Aliases::kFirst ? find_alias(scope.aliases, path[0]) : nullptr;
  if (alias != nullptr && path.size() > 1 && !alias->type.is_nested()) alias = nullptr;
  if (local != scope.locals.rend()) {
    value = *local;
  } else {
    const auto [column, taken] =
        alias != nullptr ? std::pair<const Column*, size_t>() : find_column(scope.from, path);
    const bool yields =
        column == nullptr || (scope.aliases_come == Scope::Aliases::kAfterKeys && taken == 1 &&
                              std::ranges::count(scope.keys, column->sql) == 0);
    if (alias == nullptr && yields) alias = find_alias(scope.aliases, path[0]);
    if (alias != nullptr) {
      if (alias->traits.is_random && scope.aliases_come != Scope::Aliases::kFirst)
        refuse("using the alias {} of a random value in its own SELECT", excerpt(path[0]));
      value = *alias;
      value->text = value->column_name();
      value->is_literal = false;
    } else if (column != nullptr) {
      value = value_of(*column);
      value->text = value->name = path[taken - 1];
      parts = taken;
    } else {
      return std::nullopt;
    }
  }
  Traits traits = value->traits;
  for (;; ++parts) {
    if (std::ranges::count(scope.keys, value->sql) > 0) traits.loose_column.clear();
    if (parts == path.size()) break;
    value = field_of(*value, path[parts]);
  }
  value->traits = traits;
  return value;
}

Typed Compiler::bind_name(const Expr& name, const Scope& scope) {
  const Names& path = name.names;
  for (const Scope* level = &scope; level != nullptr; level = level->outer) {
    auto value = find_name(path, *level);
    if (!value) continue;
    if (level != &scope) value->traits = {.varies = true};
    note(value->traits);
    return std::move(*value);
  }
  const std::string word = to_lower(path[0]);
  if (path.size() == 1 && (word == "current_date" || word == "current_timestamp" ||
                           word == "current_user" || word == "user" || word == "session_user"))
    return bind_call(call(word, {}), scope);
  for (const size_t skipped : {0, 1, 2}) {
    const std::string prefix = to_lower(join(
        Names(path.begin(), path.begin() + static_cast<ptrdiff_t>(std::min(skipped, path.size()))),
        "."));
    const bool fits = skipped < path.size() &&
                      (skipped == 0 || prefix == "session" || prefix == "system.session");
    const Variable* variable = fits ? host.variable(to_lower(path[skipped])) : nullptr;
    if (variable == nullptr) continue;
    Typed value = constant(variable->type, variable->value);
    value.text = value.name = path[skipped];
    for (size_t i = skipped + 1; i < path.size(); ++i) value = field_of(value, path[i]);
    return value;
  }
  Names known;
  for (const Column& column : scope.from != nullptr ? scope.from->columns : std::vector<Column>())
    known.push_back(column.name);
  fail(kInvalidArgument, "there is no column {}{}", excerpt(join(path, ".")),
       suggestion(path.back(), known));
}

Typed Compiler::field_of(const Typed& value, const std::string& name) {
  const DataType& type = value.type;
  if (type.kind == kMap) {
    Typed found = apply("[]", {value, constant(kString, name)});
    found.text = str("{}[{}]", value.text, name);
    found.name = name;
    return found;
  }
  const DataType& fields = type.kind == kArray ? type.items[0] : type;
  const auto place = fields.find_field(name);
  if (!place)
    fail(kInvalidArgument, "{}, of type {}, has no field {}{}", excerpt(value.text), type.to_sql(),
         excerpt(name), suggestion(name, fields.names));
  const std::string key = in_quotes(fields.names[*place], '\'');
  const std::string text = str("{}.{}", value.text, name);
  if (type.kind == kStruct)
    return {fields.items[*place], str("struct_extract({}, {})", value.sql, key), text, name};
  return {DataType::array_of(fields.items[*place]),
          str("list_transform({}, lambda item: struct_extract(item, {}))", value.sql, key), text,
          name};
}

TypedList Compiler::expand_star(const Expr& star, const Scope& scope) {
  return placed(star.offset, [&] {
    TypedList values;
    for (const Column& column :
         scope.from != nullptr ? scope.from->columns : std::vector<Column>()) {
      const bool shows = star.names.empty() ? !column.is_hidden
                                            : (!column.is_hidden || column.needs_qualifier) &&
                                                  is_qualified_by(column, star.names);
      if (!shows) continue;
      Typed& value = values.emplace_back(value_of(column));
      if (std::ranges::count(scope.keys, value.sql) > 0) value.traits.loose_column.clear();
      note(value.traits);
    }
    if (values.empty() && !star.names.empty()) {
      const Typed whole = bind({Form::kName, star.offset, star.names}, scope);
      if (whole.type.kind != kStruct)
        fail(kInvalidArgument, "only a table or a struct has a *, and {} is {}",
             excerpt(whole.text), whole.type.to_sql());
      for (const std::string& name : whole.type.names)
        values.emplace_back(field_of(whole, name)).traits = whole.traits;
    }
    for (const Expr& name : star.arguments) {
      const Traits before = traits_;
      Expr whole = name;
      if (name.form == Form::kName)
        whole.names.insert(whole.names.begin(), star.names.begin(), star.names.end());
      const Typed left_out = bind(whole, scope);
      traits_ = before;
      if (std::erase_if(values, [&](const Typed& value) { return value.sql == left_out.sql; }) == 0)
        refuse("EXCEPT of {}, which is no whole column of the *,", excerpt(left_out.text));
    }
    return values;
  });
}

Typed Compiler::bind_subquery(const Expr& expression, const Scope& scope) {
  TypedList tested;
  if (expression.form == Form::kInQuery) {
    const Expr& left = expression.arguments[0];
    for (const Expr& one : function_of(left) == "row" ? left.arguments : Exprs{left})
      tested.push_back(bind(one, scope));
  }
  const Traits before = traits_;
  const Translated query = bind_query(*expression.query, &scope);
  traits_ = before;
  note({.varies = true});
  if (expression.form == Form::kExists)
    return {kBoolean, str("EXISTS ({})", query.sql), "exists()"};
  if (query.types.size() != std::max<size_t>(1, tested.size()))
    fail(kInvalidArgument, "this subquery must give {}, not {}",
         counted(std::max<int64_t>(1, std::ssize(tested)), "column"), query.types.size());
  if (expression.form == Form::kSubquery)
    return {query.types[0], str("({})", query.sql), "scalarsubquery()"};

  const BoundFrom rows = as_subquery(query, "");
  Names equal;
  Names may_be_equal;
  const std::string text = str("({} IN (listquery()))", joined_text(tested));
  for (size_t i = 0; i < tested.size(); ++i) {
    std::array sides{tested[i], value_of(rows.columns[i])};
    unify(sides, "IN");
    const std::string left = comparable(sides[0]);
    const std::string right = comparable(sides[1]);
    if (tested.size() == 1)
      return {kBoolean, str("({} IN (SELECT {} FROM {}))", left, right, rows.sql), text};
    equal.push_back(str("{} = {}", left, right));
    may_be_equal.push_back(str("coalesce({}, true)", equal.back()));
  }
  return {kBoolean,
          str("CASE WHEN EXISTS (FROM {0} WHERE {1}) THEN true WHEN NOT EXISTS (FROM {0} WHERE "
              "{2}) THEN false END",
              rows.sql, join(equal, " AND "), join(may_be_equal, " AND ")),
          text};
}

// Spark makes a join of it, so as a value neither IN nor NOT IN is ever null.
Typed Compiler::bind_in_query(const Expr& test, const Scope& scope, bool is_negated) {
  Typed value = bind_subquery(test, scope);
  if (is_negated) value = apply("not", {value});
  if (scope.query != nullptr) value.sql = str("coalesce({}, false)", value.sql);
  return value;
}

Value Compiler::constant_of(const Typed& value, std::string_view what) {
  if (value.constant) return *value.constant;
  if (value.traits.varies || value.traits.is_random)
    fail(kInvalidArgument, "{} must be a constant", what);
  return host.evaluate("SELECT " + value.sql);
}

Typed value_of(const Column& column) {
  return {.type = column.type,
          .sql = column.sql,
          .text = column.name,
          .name = column.name,
          .traits = {.varies = true, .loose_column = column.name}};
}

std::vector<DataType> types_of(std::span<const Typed> values) {
  std::vector<DataType> types;
  for (const Typed& value : values) types.push_back(value.type);
  return types;
}

std::string joined_sql(std::span<const Typed> values, std::string_view separator) {
  Names parts;
  for (const Typed& value : values) parts.push_back(value.sql);
  return join(parts, separator);
}

std::string joined_text(std::span<const Typed> values) {
  Names parts;
  for (const Typed& value : values) parts.push_back(value.text);
  return join(parts, ", ");
}

}  // namespace nunatak::spark
