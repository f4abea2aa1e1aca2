// Chooses among the functions of a name, converts the arguments, and hands over to its body.

#include "kernel/base/limits.h"
#include "kernel/base/overloaded.h"
#include "kernel/base/text.h"
#include "sql/spark/binder/function.h"

namespace nunatak::spark {
namespace {

struct Parameter {
  explicit Parameter(std::string_view text) {
    repeats = text.ends_with("...");
    const size_t mark = text.find_first_of("?=.");
    is_optional = mark != text.npos;
    if (is_optional && text[mark] == '=') fallback = text.substr(mark + 1);
    types = split(text.substr(0, mark), '|');
  }

  Names types;
  bool is_optional = false;
  bool repeats = false;
  std::string_view fallback;
};

std::vector<Parameter> parameters_of(std::string_view text) {
  std::vector<Parameter> all;
  for (size_t at = 0; at < text.size();) {
    const size_t end = std::min(text.find(", ", at), text.size());
    all.emplace_back(text.substr(at, end - at));
    at = end + 2;
  }
  return all;
}

// A word for several types, and the one that it gives a null or a string.
struct Family {
  std::string_view name;
  bool (*has)(const DataType&);
  DataType usual;
};

const Family* family_named(std::string_view name) {
  static const Family kFamilies[] = {
      {"any", [](const DataType&) { return true; }, kNull},
      {"lambda", [](const DataType&) { return true; }, kNull},
      {"numeric", [](const DataType& type) { return type.is_numeric(); }, kDouble},
      {"integral", [](const DataType& type) { return type.is_integral(); }, kInt},
      {"decimal", [](const DataType& type) { return type.kind == kDecimal; },
       DataType::decimal(kMaxDigits, 18)},
      {"interval", [](const DataType& type) { return type.is_interval(); }, kDayTime},
      {"array", [](const DataType& type) { return type.kind == kArray; },
       DataType::array_of(kNull)},
      {"map", [](const DataType& type) { return type.kind == kMap; },
       DataType::map_of(kNull, kNull)},
      {"struct", [](const DataType& type) { return type.kind == kStruct; }, kStruct}};
  const auto* found = std::ranges::find(kFamilies, name, &Family::name);
  return found == std::end(kFamilies) ? nullptr : found;
}

// The type that the argument takes; empty if it cannot be one.
std::optional<DataType> type_for(const Parameter& parameter, const DataType& given, bool converts) {
  for (const std::string& name : parameter.types) {
    const Family* family = family_named(name);
    if (family != nullptr ? family->has(given) : parse_schema(name) == given) return given;
  }
  for (const std::string& name : converts ? parameter.types : Names()) {
    const Family* family = family_named(name);
    DataType type = family != nullptr ? family->usual : parse_schema(name);
    if (given.kind == kNull && type.kind != kStruct) return type;
    const bool takes_text =
        !type.is_nested() && !type.is_interval() && type.kind != kVariant && name != "integral";
    if ((given.kind == kString && takes_text) || (family == nullptr && can_assign(given, type)))
      return type;
  }
  return std::nullopt;
}

bool take_arguments(const Function& function, Call& call, bool converts) {
  const std::vector<Parameter> parameters = parameters_of(function.parameters);
  const bool repeats = !parameters.empty() && parameters.back().repeats;
  if ((call.size() > parameters.size() && !repeats) ||
      (call.size() < parameters.size() && !parameters[call.size()].is_optional))
    return false;
  std::vector<DataType> types;
  for (size_t i = 0; i < call.size(); ++i) {
    const Parameter& parameter = parameters[std::min(i, parameters.size() - 1)];
    const bool is_lambda =
        call.written[i] != nullptr && call.written[i]->form == Expr::Form::kLambda;
    const auto type = type_for(parameter, call.type(i), converts);
    if (!type || is_lambda != (parameter.types[0] == "lambda")) return false;
    types.push_back(*type);
  }
  for (size_t i = 0; i < types.size(); ++i) call.cast(i, types[i]);
  for (size_t i = types.size(); i < parameters.size() && !parameters[i].fallback.empty(); ++i) {
    const sql::Tokens tokens = tokens_of(parameters[i].fallback);
    const Typed value =
        call.compiler.bind(Parser(tokens, call.compiler.host.zone()).take_expression(), {});
    call.arguments.push_back(
        call.compiler.cast(value, type_for(parameters[i], value.type, true).value()));
    call.written.push_back(nullptr);
  }
  return true;
}

const Function& choose(std::span<const Function* const> functions, Call& call) {
  for (const bool converts : {false, !call.name.starts_with("system.")}) {  // Iceberg's do not.
    for (const Function* function : functions) {
      if (take_arguments(*function, call, converts)) return *function;
    }
  }
  call.fail_types();
}

Typed run(const Function& function, Call& call) {
  TypedList shown = call.arguments;
  const auto result = [&] {
    return is_digit(function.result.at(0)) ? call.type(function.result[0] - '0')
                                           : parse_schema(function.result);
  };
  Typed value = std::visit(
      Overloaded{[&](const char* pattern) {
                   return function.role == Role::kScalar ? call.sql(result(), pattern)
                                                         : call.aggregate(result(), pattern);
                 },
                 [&](const Kernel& body) { return call.kernel(result(), body); },
                 [&](Function::Bind bind) { return bind(call); }},
      function.body);
  for (const auto& [place, text] : call.lambda_texts) shown[place].text = text;
  const bool is_cast =
      shown.size() == 1 &&
      std::ranges::count(std::array{"tinyint", "smallint", "int", "bigint", "float", "double",
                                    "decimal", "string", "binary", "boolean", "date", "timestamp"},
                         call.name) > 0;
  value.text = is_cast ? shown[0].text : call_text(call.name, shown, call.clauses.is_distinct);
  value.name.clear();
  value.is_literal = false;
  return value;
}

void check_clauses(const Call& call, Role role) {
  const CallClauses& clauses = call.clauses;
  const auto forbid = [&](bool is_there, std::string_view clause) {
    if (is_there) fail(kInvalidArgument, "{} does not take {}", call.name, clause);
  };
  const auto is_among = [&](std::initializer_list<std::string_view> names) {
    return std::ranges::count(names, call.name) > 0;
  };
  forbid(clauses.is_distinct && (role != Role::kAggregate || clauses.over), "DISTINCT here");
  forbid(clauses.filter && role != Role::kAggregate, "FILTER");
  forbid(clauses.over && role != Role::kAggregate && role != Role::kWindow, "OVER");
  forbid(clauses.ignores_nulls && !is_among({"first", "last", "first_value", "last_value",
                                             "any_value", "nth_value", "lag", "lead"}),
         "IGNORE NULLS");
  forbid(!clauses.within_group.empty() &&
             !is_among({"listagg", "string_agg", "mode", "percentile_cont", "percentile_disc"}),
         "WITHIN GROUP");
  if (role == Role::kWindow && !clauses.over)
    fail(kInvalidArgument, "{} needs an OVER clause", call.name);
  if ((role == Role::kAggregate || role == Role::kWindow) && call.scope.query == nullptr)
    fail(kInvalidArgument, "{} cannot be used in this clause", call.name);
}

void add_arguments(Call& call, const Expr& written, const Scope& scope) {
  for (const Expr& argument : written.arguments) {
    if (argument.form != Expr::Form::kStar) {
      call.arguments.push_back(
          argument.form == Expr::Form::kLambda ? Typed() : call.compiler.bind(argument, scope));
      call.written.push_back(&argument);
      continue;
    }
    const bool counts_rows =
        call.name == "count" && written.arguments.size() == 1 && !call.clauses.is_distinct;
    if (counts_rows && !argument.names.empty())
      fail(kInvalidArgument, "count({}.*) is not allowed; write count(*)",
           join(argument.names, "."));
    for (Typed& value : counts_rows ? TypedList{call.compiler.bind(literal(kInt, 1), scope)}
                                    : call.compiler.expand_star(argument, scope)) {
      call.arguments.push_back(std::move(value));
      call.written.push_back(nullptr);
    }
  }
}

}  // namespace

Typed Compiler::bind_call(const Expr& written, const Scope& scope) {
  const std::string name = function_of(written);
  if (name == kStoreFunction) {
    const Exprs& given = written.arguments;
    return stored(bind(given.at(0), scope), given.at(1).value.integer(),
                  static_cast<Storing>(given.at(2).value.integer()));
  }
  if (const SqlFunction* defined = host.function(name))
    return bind_defined(*defined, written, scope);
  const auto functions = functions_named(name);
  if (functions.empty()) refuse("the function {}", excerpt(name));
  const Role role = functions[0]->role;
  if (role == Role::kGenerator && &scope != scope.generator_scope)
    fail(kInvalidArgument, "{} makes rows, so it must stand alone in SELECT, FROM or LATERAL VIEW",
         name);

  const bool is_grouped = role == Role::kAggregate && !(written.clauses && written.clauses->over);
  std::optional<Scope> inner;
  // In a SELECT list, Spark lets no window function use an alias from that list.
  const bool hides_aliases = written.clauses && written.clauses->over &&
                             scope.aliases_come == Scope::Aliases::kAfterColumns;
  if (is_grouped || hides_aliases || role == Role::kGenerator) inner = scope;
  if (hides_aliases) inner->aliases.clear();
  if (is_grouped) inner->aliases_come = Scope::Aliases::kAfterColumns;
  Call call(*this, inner ? *inner : scope,
            name.substr(name.rfind("system.") == name.npos ? 0 : name.rfind("system.")));
  if (written.clauses) call.clauses = *written.clauses;
  check_clauses(call, role);
  add_arguments(call, written, call.scope);
  const Function& function = choose(functions, call);
  std::string suffix;
  if (call.clauses.filter) {
    const Typed filter = bind_condition(*call.clauses.filter, call.scope, "FILTER");
    call.filter_sql = filter.sql;
    suffix = str(" FILTER (WHERE {})", filter.text);
  }
  if (traits_.has_window && role != Role::kScalar)
    fail(kInvalidArgument, "{} cannot hold a window function", name);
  if (call.clauses.over) {
    const Typed window =
        bind_window(*call.clauses.over, call.scope, role == Role::kWindow ? name : "");
    call.over_sql = window.sql;
    suffix += window.text;
  }
  Typed value = run(function, call);
  value.text += suffix;
  if (is_grouped && traits_.aggregates)
    fail(kInvalidArgument, "{} cannot hold another aggregate", name);
  if (is_grouped) traits_ = {.varies = true, .aggregates = true};
  if (call.clauses.over) note({.varies = true, .has_window = true});
  return value;
}

Typed Compiler::apply(std::string_view function, TypedList arguments) {
  const Scope nowhere;
  Call call(*this, nowhere, std::string(function));
  call.written.resize(arguments.size());
  call.arguments = std::move(arguments);
  return run(choose(functions_named(function), call), call);
}

Typed Compiler::bind_defined(const SqlFunction& function, const Expr& written, const Scope& scope) {
  const std::string name = function_of(written);
  const DataType& parameters = function.parameters;
  const size_t needed = parameters.items.size() - function.defaults.size();
  if (written.clauses || written.arguments.size() < needed ||
      written.arguments.size() > parameters.items.size())
    fail(kInvalidArgument, "{} takes {}, and nothing else", name,
         counted(std::ssize(parameters.items), "argument"));
  if (open_functions_ == kMaxViewNesting)
    fail(kInvalidArgument, "functions nest past the limit of {} levels", kMaxViewNesting);
  const auto bind_text = [&](const std::string& text, const Scope& where) {
    const sql::Tokens tokens = tokens_of(text);
    Parser parser(tokens, host.zone());
    const Expr body = parser.take_expression();
    parser.expect_end();
    return bind(body, where);
  };
  Scope inner;
  inner.locals.resize(scope.locals.size());  // So that its lambdas' variables have other numbers.
  TypedList shown;
  for (size_t i = 0; i < parameters.items.size(); ++i) {
    Typed value = i < written.arguments.size() ? bind(written.arguments[i], scope)
                                               : bind_text(function.defaults[i - needed], {});
    if (value.traits.is_random) refuse("a random argument for a SQL function");
    shown.push_back(value);
    value = cast(value, parameters.items[i]);
    value.name = parameters.names[i];
    value.is_literal = false;
    inner.locals.push_back(std::move(value));
  }
  ++open_functions_;
  std::vector<Cte> outer_ctes = std::exchange(ctes_, {});
  Typed value = bind_text(function.body, inner);
  ctes_ = std::move(outer_ctes);
  --open_functions_;
  value = cast(value, function.result.value_or(value.type));
  return {value.type, value.sql, str("{}({})", name, joined_text(shown))};
}

Value Call::constant(size_t i) const {
  return compiler.constant_of(arguments.at(i), str("argument {} of {}", i + 1, name));
}

Typed Call::sql(const DataType& result, std::string_view pattern) const {
  std::string text;
  for (size_t at = 0; at < pattern.size(); ++at) {
    if (pattern[at] != '{' || at + 2 >= pattern.size() || pattern[at + 2] != '}') {
      text += pattern[at];
      continue;
    }
    text +=
        pattern[at + 1] == '*' ? joined_sql(arguments) : arguments.at(pattern[at + 1] - '0').sql;
    at += 2;
  }
  return {result, str("CAST({} AS {})", text, result.in_duckdb())};
}

Typed Call::aggregate(const DataType& result, std::string_view pattern,
                      std::string_view filter) const {
  Call whole = *this;
  std::string text(pattern);
  if (clauses.is_distinct) text.insert(text.find('(') + 1, "DISTINCT ");
  Names tests;
  for (const std::string& test :
       {filter_sql, scope.aggregate_filter, filter.empty() ? "" : sql(kBoolean, filter).sql}) {
    if (!test.empty()) tests.push_back(test);
  }
  whole.arguments.push_back(
      {.sql = (tests.empty() ? "" : str(" FILTER (WHERE {})", join(tests, " AND "))) + over_sql});
  if (size() > 9) refuse("{} of over 9 arguments", name);
  return whole.sql(result, str("{}{{{}}}", text, size()));
}

Typed Call::lambda(size_t i, TypedList parameters) const {
  const Expr& given = *written.at(i);
  if (given.names.size() != parameters.size())
    fail(kInvalidArgument, "the lambda of {} takes {}", name,
         counted(std::ssize(parameters), "parameter"));
  Scope inner = scope;
  std::string shown;
  for (size_t place = 0; place < parameters.size(); ++place) {
    Typed& local = inner.locals.emplace_back(std::move(parameters[place]));
    local.name = given.names[place];
    local.text = "namedlambdavariable()";
    shown += ", " + local.text;
  }
  Typed body = compiler.bind(given.arguments[0], inner);
  lambda_texts[i] = str("lambdafunction({}{})", body.text, shown);
  return body;
}

std::string Call::variable(int number) const { return str("v{}_{}", scope.locals.size(), number); }

void Call::fail_types() const {
  Names given;
  for (size_t i = 0; i < size(); ++i)
    given.push_back(i < written.size() && written[i] != nullptr &&
                            written[i]->form == Expr::Form::kLambda
                        ? "a lambda"
                        : type(i).to_sql());
  fail(kInvalidArgument, "{} does not take ({})", name, join(given, ", "));
}

}  // namespace nunatak::spark
