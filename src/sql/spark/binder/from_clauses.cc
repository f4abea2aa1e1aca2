// Tables, joins and generators.

#include "kernel/base/text.h"
#include "kernel/types/fields.h"
#include "sql/spark/binder/function.h"

namespace nunatak::spark {
namespace {

using Form = FromNode::Form;

void rename(BoundFrom& from, const std::string& alias, const Names& names) {
  const auto visible = std::ranges::count(from.columns, false, &Column::is_hidden);
  if (!names.empty() && std::ssize(names) != visible)
    fail(kInvalidArgument, "there are {} names for {}", names.size(), counted(visible, "column"));
  for (size_t next = 0; Column& column : from.columns) {
    if (!alias.empty()) column.qualifier = {alias};
    if (!names.empty() && !column.is_hidden) column.name = names[next++];
  }
}

Column& column_named(BoundFrom& side, const std::string& name) {
  const auto is_it = [&](const Column& column) {
    return !column.is_hidden && equals_ignoring_case(column.name, name);
  };
  if (std::ranges::count_if(side.columns, is_it) != 1)
    fail(kInvalidArgument, "USING needs one column {} on each side", excerpt(name));
  return *std::ranges::find_if(side.columns, is_it);
}

Names shared_names(const BoundFrom& left, const BoundFrom& right) {
  Names names;
  for (const Column& column : left.columns) {
    const auto is_alike = [&](const Column& other) {
      return !other.is_hidden && other.name == column.name;
    };
    if (!column.is_hidden && std::ranges::any_of(right.columns, is_alike))
      names.push_back(column.name);
  }
  return names;
}

}  // namespace

BoundFrom Compiler::bind_from(const FromNode& from, const Scope* outer) {
  return placed(from.offset, [&] {
    BoundFrom bound;
    switch (from.form) {
      case Form::kJoin: return bind_join(from, outer);
      case Form::kLateralView: {
        const BoundFrom input = bind_from(from.inputs[0], outer);
        Scope scope{outer, &input};
        scope.generator_scope = &scope;
        const std::string name = function_of(*from.expression);
        const auto functions = functions_named(name);
        if (functions.empty() || functions[0]->role != Role::kGenerator)
          fail(kInvalidArgument, "LATERAL VIEW takes a generator, such as explode");
        return generate(input, bind(*from.expression, scope),
                        from.keeps_nulls || name.ends_with("_outer"), from.alias, from.columns);
      }
      case Form::kTable: bound = bind_table(from); break;
      case Form::kQuery: bound = as_subquery(bind_query(*from.query, outer), ""); break;
      case Form::kFunction: bound = bind_table_function(from, outer); break;
      case Form::kPivot: bound = bind_pivot(from, outer); break;
      case Form::kUnpivot: bound = bind_unpivot(from, outer); break;
    }
    rename(bound, from.alias, from.columns);
    return bound;
  });
}

BoundFrom Compiler::bind_table(const FromNode& table) {
  const auto cte = std::find_if(ctes_.rbegin(), ctes_.rend(), [&](const Cte& one) {
    return table.name.size() == 1 && equals_ignoring_case(one.name, table.name[0]);
  });
  if (cte == ctes_.rend()) return bind_source(host.table(table));
  if (!table.tokens.empty()) fail(kInvalidArgument, "a WITH query cannot be read AS OF a version");
  cte->is_used = true;
  BoundFrom from = as_subquery(cte->query, cte->name);
  from.sql = str("{} AS t{}", cte->query.sql, aliases_);
  return from;
}

BoundFrom Compiler::bind_source(const Source& source) {
  const std::string alias = new_alias();
  BoundFrom from{str("{} AS {}", source.sql, alias)};
  const auto add = [&](const Field& field, const DataType& type, bool is_hidden) {
    std::string sql = alias + "." + in_quotes(field.name, '"');
    bool is_held_otherwise = false;
    walk(Fields{field}, [&](const FieldPath& path) {
      is_held_otherwise |=
          path.back()->type.id == TypeId::kUuid || path.back()->type.id == TypeId::kUnknown;
    });
    if (is_held_otherwise || source.has_loose_types)
      sql = str("CAST({} AS {})", sql, type.in_duckdb());
    from.columns.push_back({source.name, field.name, type, std::move(sql), is_hidden});
  };
  for (size_t i = 0; const Field& field : source.columns) {
    add(field, source.types.empty() ? DataType::of(field.type) : source.types[i++], false);
  }
  for (const Field& field : source.hidden) {
    if (field.type.id != TypeId::kStruct || !field.type.fields.empty())
      add(field, DataType::of(field.type), true);
  }
  return from;
}

BoundFrom Compiler::bind_table_function(const FromNode& from, const Scope* outer) {
  if (const auto source = host.table_function(from)) return bind_source(*source);
  Expr written = call(to_lower(join(from.name, ".")), {}, from.offset);
  for (const sql::TokenSpan argument : sql::split_at_commas(from.tokens)) {
    Parser parser(argument, host.zone());
    written.arguments.push_back(parser.take_expression());
    parser.expect_end();
  }
  const std::string name = function_of(written);
  if (name == "range") {
    TypedList bounds;
    for (const Expr& argument : written.arguments) {
      const Typed value = cast(bind(argument, {}), kLong);
      bounds.push_back(constant(kLong, constant_of(value, "an argument of range")));
    }
    if (bounds.empty() || bounds.size() > 4)
      fail(kInvalidArgument, "range takes an end; or a start, an end and a step");
    bounds.resize(std::min<size_t>(bounds.size(), 3));
    const std::string alias = new_alias();
    return {str("range({}) AS {}(c0)", joined_sql(bounds), alias),
            {{{}, "id", kLong, alias + ".c0"}}};
  }
  const auto functions = functions_named(name);
  if (functions.empty() || functions[0]->role != Role::kGenerator)
    refuse("the table function {}", excerpt(name));
  Scope scope{outer};
  scope.generator_scope = &scope;
  return generate({}, bind(written, scope), name.ends_with("_outer"), "", {});
}

BoundFrom Compiler::with_value(const BoundFrom& input, const std::string& sql) {
  TypedList items;
  for (const Column& column : input.columns) items.push_back(value_of(column));
  items.push_back({.sql = sql});
  const std::string own = new_alias();
  BoundFrom from{str("(SELECT {}{}) AS {}", select_list(items),
                     input.sql.empty() ? "" : " FROM " + input.sql, own),
                 input.columns};
  from.columns.emplace_back();
  for (size_t i = 0; i < from.columns.size(); ++i)
    from.columns[i].sql = own + "." + column_alias(i);
  return from;
}

BoundFrom Compiler::generate(const BoundFrom& input, const Typed& rows, bool keeps_empty,
                             const std::string& alias, Names names) {
  const DataType& row = rows.type.items[0];
  if (names.empty()) names = row.names;
  if (names.size() != row.names.size())
    fail(kInvalidArgument, "there are {} names for the generator's {}", names.size(),
         counted(std::ssize(row.names), "column"));
  BoundFrom from = input;
  std::string list = rows.sql;
  if (keeps_empty) {
    from = with_value(from, list);
    list = str("CASE WHEN len({0}) > 0 THEN {0} ELSE [NULL] END", from.columns.back().sql);
    from.columns.pop_back();
  }
  from = with_value(from, str("unnest({})", list));
  const Typed made{row, from.columns.back().sql};
  from.columns.pop_back();
  for (size_t i = 0; i < names.size(); ++i)
    from.columns.push_back({{alias}, names[i], row.items[i], field_of(made, row.names[i]).sql});
  return from;
}

BoundFrom Compiler::bind_join(const FromNode& join_node, const Scope* outer) {
  BoundFrom left = bind_from(join_node.inputs[0], outer);
  const FromNode& second = join_node.inputs[1];
  const Scope beside{outer, &left};
  BoundFrom right = bind_from(second, second.is_lateral ? &beside : outer);
  const std::string& kind = join_node.join;

  BoundFrom both;
  Names tests;
  for (const std::string& name :
       join_node.is_natural ? shared_names(left, right) : join_node.columns) {
    Column& a = column_named(left, name);
    Column& b = column_named(right, name);
    tests.push_back(apply("=", {value_of(a), value_of(b)}).sql);
    const Typed key = kind == "FULL" ? apply("coalesce", {value_of(a), value_of(b)})
                                     : value_of(kind == "RIGHT" ? b : a);
    both.columns.push_back({{}, key.name.empty() ? a.name : key.name, key.type, key.sql});
    a.is_hidden = b.is_hidden = a.needs_qualifier = b.needs_qualifier = true;
  }
  std::ranges::copy(left.columns, std::back_inserter(both.columns));
  const size_t of_left = both.columns.size();
  std::ranges::copy(right.columns, std::back_inserter(both.columns));
  if (join_node.expression)
    tests.push_back(bind_condition(*join_node.expression, {outer, &both}, "ON").sql);
  if (kind == "SEMI" || kind == "ANTI") both.columns.resize(of_left);

  const bool is_inner = kind == "CROSS" || kind == "INNER";
  both.sql = str("{} {} JOIN {}{}", left.sql, is_inner ? (tests.empty() ? "CROSS" : "INNER") : kind,
                 second.is_lateral && right.sql.starts_with('(') ? "LATERAL " : "",
                 second.form == Form::kJoin ? "(" + right.sql + ")" : right.sql);
  if (!is_inner || !tests.empty())
    both.sql += " ON " + (tests.empty() ? "true" : join(tests, " AND "));
  return both;
}

}  // namespace nunatak::spark
