// PIVOT is a GROUP BY with a filter for each case, and UNPIVOT a generator.

#include "kernel/base/text.h"
#include "sql/spark/binder/compiler.h"

namespace nunatak::spark {
namespace {

const Expr& without_alias(const Expr& item) {
  return item.form == Expr::Form::kAlias ? item.arguments[0] : item;
}

// The items of (a, b), or else the one.
Exprs items_of(const Expr& written) {
  const Expr& plain = without_alias(written);
  return function_of(plain) == "row" ? plain.arguments : Exprs{plain};
}

bool is_named_in(const Column& column, const Expr& expression) {
  const auto is_it = [&](const std::string& part) {
    return equals_ignoring_case(part, column.name);
  };
  return (expression.form == Expr::Form::kName && std::ranges::any_of(expression.names, is_it)) ||
         (expression.clauses && expression.clauses->filter &&
          is_named_in(column, *expression.clauses->filter)) ||
         std::ranges::any_of(expression.arguments,
                             [&](const Expr& inner) { return is_named_in(column, inner); });
}

// Takes out the columns that the clause uses up.
std::vector<Column> others_of(std::vector<Column> columns, const Exprs& used,
                              const Exprs& more = {}) {
  std::erase_if(columns, [&](const Column& column) {
    const auto names_it = [&](const Expr& expression) { return is_named_in(column, expression); };
    return column.is_hidden || std::ranges::any_of(used, names_it) ||
           std::ranges::any_of(more, names_it);
  });
  return columns;
}

}  // namespace

BoundFrom Compiler::bind_pivot(const FromNode& pivot, const Scope* outer) {
  const BoundFrom input = bind_from(pivot.inputs[0], outer);
  const QueryNode no_windows;
  Scope scope{outer, &input, &no_windows};
  TypedList items;
  for (const Column& column : others_of(input.columns, pivot.values, pivot.keys))
    items.push_back(value_of(column));
  const std::string group_by = items.empty() ? "" : " GROUP BY " + joined_sql(items);
  // With only such results, Spark gives null for a case that has no rows, even as its count.
  const bool needs_rows = std::ranges::all_of(pivot.values, [&](const Expr& value) {
    const DataType type = bind(value, scope).type;
    return type.is_numeric() || type.kind == kBoolean;
  });
  for (const Expr& written : pivot.cases) {
    const Exprs values = items_of(written);
    if (values.size() != pivot.keys.size())
      fail(kInvalidArgument, "each case of this PIVOT needs {}",
           counted(std::ssize(pivot.keys), "value"));
    Names tests;
    Names shown;
    for (size_t i = 0; i < values.size(); ++i) {
      const Typed key = bind(pivot.keys[i], scope);
      const Typed given = bind(values[i], {});
      shown.push_back(text_of(constant_of(given, "a case of PIVOT"), given.type, host.zone()));
      tests.push_back(apply("<=>", {key, cast(given, key.type)}).sql);
    }
    scope.aggregate_filter = join(tests, " AND ");
    const std::string name = written.form == Expr::Form::kAlias ? written.names[0]
                             : shown.size() == 1                ? shown[0]
                                                                : "{" + join(shown, ", ") + "}";
    for (const Expr& value : pivot.values) {
      Typed& item = items.emplace_back(bind(value, scope));
      if (!item.traits.aggregates || !item.traits.loose_column.empty())
        fail(kInvalidArgument, "PIVOT takes aggregates");
      if (needs_rows)
        item.sql = str("CASE WHEN bool_or({}) THEN {} END", scope.aggregate_filter, item.sql);
      item.name = pivot.values.size() == 1 ? name : name + "_" + item.column_name();
    }
  }
  Translated grouped{
      str("SELECT {} FROM {}{}", select_list(items), input.sql, group_by), {}, types_of(items)};
  for (const Typed& item : items) grouped.names.push_back(item.name);
  return as_subquery(grouped, "");
}

BoundFrom Compiler::bind_unpivot(const FromNode& unpivot, const Scope* outer) {
  const BoundFrom input = bind_from(unpivot.inputs[0], outer);
  const Scope scope{outer, &input};
  Names names{unpivot.keys[0].names[0]};
  for (const Expr& name : items_of(unpivot.values[0]))
    names.push_back(name.names.empty() ? "" : name.names[0]);
  std::vector<TypedList> columns(names.size());
  for (const Expr& written : unpivot.cases) {
    const Exprs values = items_of(written);
    if (values.size() + 1 != names.size())
      fail(kInvalidArgument, "each case of this UNPIVOT needs {}",
           counted(std::ssize(names) - 1, "column"));
    Names shown;
    for (size_t i = 0; i < values.size(); ++i)
      shown.push_back(columns[i + 1].emplace_back(bind(values[i], scope)).column_name());
    columns[0].push_back(constant(
        kString, written.form == Expr::Form::kAlias ? written.names[0] : join(shown, "_")));
  }
  for (TypedList& column : columns) unify(column, "UNPIVOT", false);
  TypedList rows;
  for (size_t row = 0; row < unpivot.cases.size(); ++row) {
    TypedList fields;
    for (size_t i = 0; i < names.size(); ++i)
      fields.insert(fields.end(), {constant(kString, names[i]), columns[i][row]});
    rows.push_back(apply("named_struct", std::move(fields)));
  }
  Typed all = apply("array", std::move(rows));
  if (!unpivot.keeps_nulls) {
    Names tests;
    for (const std::string& name : std::span(names).subspan(1))
      tests.push_back(field_of({all.type.items[0], "item"}, name).sql + " IS NOT NULL");
    all.sql = str("list_filter({}, lambda item: {})", all.sql, join(tests, " OR "));
  }
  return generate({input.sql, others_of(input.columns, unpivot.cases)}, all, false, "", names);
}

}  // namespace nunatak::spark
