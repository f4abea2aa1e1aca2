// WITH, VALUES and set operations, and the way in.

#include "kernel/base/text.h"
#include "sql/spark/binder/function.h"

namespace nunatak::spark {
namespace {

void name_columns(Translated& query, const Names& names) {
  if (names.empty()) return;
  if (names.size() != query.names.size())
    fail(kInvalidArgument, "there are {} names for {}", names.size(),
         counted(std::ssize(query.names), "column"));
  query.names = names;
}

// Unlike an expression's, a set operation's structs meet by position.
DataType with_names_of(DataType type, const DataType& first) {
  if (type.kind != first.kind || type.items.size() != first.items.size()) return type;
  type.names = first.names;
  for (size_t i = 0; i < type.items.size(); ++i)
    type.items[i] = with_names_of(type.items[i], first.items[i]);
  return type;
}

DataType with_intervals_as_text(DataType type) {
  for (DataType& item : type.items) item = with_intervals_as_text(item);
  return type.is_interval() ? kString : type;
}

// All at once, so that one run tells a user what a statement lacks.
void refuse_unknown_functions(const Parser& parser, const Host& host) {
  Names unknown;
  size_t offset = sql::kNowhere;
  for (const auto& [path, place] : parser.functions()) {
    const std::string name = to_lower(join(path, "."));
    if (name == kStoreFunction || !functions_named(name).empty() ||
        host.function(name) != nullptr || std::ranges::count(unknown, name) > 0)
      continue;
    unknown.push_back(name);
    offset = std::min(offset, place);
  }
  if (unknown.empty()) return;
  placed(offset, [&] {
    fail(kUnsupported, "the Spark dialect has no function {}{}", printable(join(unknown, ", nor ")),
         unknown.size() == 1 ? suggestion(unknown[0], function_names()) : "");
  });
}

}  // namespace

std::string select_list(const TypedList& items) {
  Names parts;
  for (const Typed& item : items)
    parts.push_back(str("{} AS {}", item.sql, column_alias(parts.size())));
  return parts.empty() ? "true" : join(parts, ", ");
}

BoundFrom Compiler::as_subquery(const Translated& query, const std::string& alias) {
  const std::string own = new_alias();
  BoundFrom from{str("({}) AS {}", query.sql, own)};
  for (size_t i = 0; i < query.names.size(); ++i)
    from.columns.push_back({alias.empty() ? Names() : Names{alias}, query.names[i], query.types[i],
                            own + "." + column_alias(i)});
  return from;
}

std::string Compiler::converted(const Translated& query, const std::vector<DataType>& types) {
  if (query.types == types) return query.sql;
  const BoundFrom from = as_subquery(query, "");
  TypedList items;
  for (const Column& column : from.columns)
    items.push_back(cast(value_of(column), types[items.size()]));
  return str("SELECT {} FROM {}", select_list(items), from.sql);
}

std::string Compiler::bind_ctes(const QueryNode& query, const Scope* outer) {
  Names parts;
  bool recurs = false;
  for (const QueryNode::Cte& written : query.with) {
    const QueryNode& body = *written.query;
    const auto is_alike = [&](const QueryNode::Cte& other) {
      return equals_ignoring_case(other.name, written.name);
    };
    if (std::ranges::count_if(query.with, is_alike) > 1)
      fail(kInvalidArgument, "WITH defines {} twice", excerpt(written.name));
    const std::string own = new_alias();
    const auto declare = [&](Translated bound) {
      placed(body.offset, [&] { name_columns(bound, written.columns); });
      std::string sql = std::exchange(bound.sql, own);
      ctes_.push_back({written.name, std::move(bound)});
      return sql;
    };
    if (query.is_recursive && body.inputs.size() == 2 && body.operation == "UNION ALL" &&
        body.with.empty() && body.order.empty() && !body.limit) {
      const std::string first = declare(bind_query(body.inputs[0], outer));
      const Translated step = bind_query(body.inputs[1], outer);
      if (ctes_.back().is_used) {
        if (step.types != ctes_.back().query.types)
          fail(kInvalidArgument, "both parts of the recursive {} must have the same types",
               excerpt(written.name));
        recurs = true;
        parts.push_back(str("{} AS (({}) UNION ALL ({}))", own, first, step.sql));
        continue;
      }
      ctes_.pop_back();
    }
    const bool materializes = query.materializes && &written == &query.with.back();
    parts.push_back(str("{} AS {}({})", own, materializes ? "MATERIALIZED " : "",
                        declare(bind_query(body, outer))));
  }
  return parts.empty() ? "" : str("WITH {}{} ", recurs ? "RECURSIVE " : "", join(parts, ", "));
}

Translated Compiler::bind_query(const QueryNode& query, const Scope* outer) {
  return placed(query.offset, [&] {
    const size_t outer_ctes = ctes_.size();
    const std::string with = bind_ctes(query, outer);
    Translated bound;
    if (query.form == QueryNode::Form::kSelect) {
      bound = bind_select(query, outer);
    } else if (query.order.empty() && !query.limit && !query.skipped) {
      bound = query.form == QueryNode::Form::kValues ? bind_values(query, outer)
                                                     : bind_combined(query, outer);
    } else {
      QueryNode inner = query;
      inner.with.clear();
      inner.order.clear();
      inner.limit = inner.skipped = std::nullopt;
      QueryNode ordered = select_all(std::move(inner));
      ordered.order = query.order;
      ordered.limit = query.limit;
      ordered.skipped = query.skipped;
      bound = bind_select(ordered, outer);
    }
    ctes_.resize(outer_ctes);
    bound.sql.insert(0, with);
    return bound;
  });
}

Translated Compiler::bind_combined(const QueryNode& query, const Scope* outer) {
  Translated all = bind_query(query.inputs[0], outer);
  all.sql = str("({})", all.sql);
  for (const QueryNode& input : std::span(query.inputs).subspan(1)) {
    const Translated next = bind_query(input, outer);
    if (next.types.size() != all.types.size())
      fail(kInvalidArgument, "{} has {} on one side and {} on the other", query.operation,
           counted(std::ssize(all.types), "column"), next.types.size());
    std::vector<DataType> types;
    for (const DataType& type : all.types) {
      types.push_back(
          common_type({type, with_names_of(next.types[types.size()], type)}, query.operation));
      if (query.operation != "UNION ALL" && !is_orderable(type))
        fail(kInvalidArgument, "{} cannot compare {}", query.operation, type.to_sql());
    }
    if (types != all.types) all.sql = str("({})", converted(all, types));
    all.sql += str(" {} ({})", query.operation, converted(next, types));
    all.types = std::move(types);
  }
  return all;
}

Translated Compiler::bind_values(const QueryNode& query, const Scope* outer) {
  std::vector<TypedList> columns;
  const Scope scope{outer};
  for (const Expr& row : query.items) {
    const std::string function = function_of(row);
    const std::span cells =
        function == "row" || function == "struct" ? std::span(row.arguments) : std::span(&row, 1);
    if (columns.empty()) columns.resize(cells.size());
    if (cells.size() != columns.size() || cells.empty())
      placed(row.offset, [&] {
        fail(kInvalidArgument, "this row has {}, and the first {}",
             counted(std::ssize(cells), "value"), columns.size());
      });
    for (size_t i = 0; i < cells.size(); ++i) columns[i].push_back(bind(cells[i], scope));
  }
  Translated bound;
  Names rows(query.items.size());
  Names aliases;
  for (TypedList& column : columns) {
    unify(column, "a column of VALUES", false);
    for (size_t i = 0; i < rows.size(); ++i)
      rows[i] += (aliases.empty() ? "" : ", ") + column[i].sql;
    bound.types.push_back(column[0].type);
    aliases.push_back(column_alias(aliases.size()));
    bound.names.push_back(str("col{}", aliases.size()));
  }
  bound.sql = str("SELECT * FROM (VALUES ({})) AS {}({})", join(rows, "), ("), new_alias(),
                  join(aliases, ", "));
  return bound;
}

Translated translate(sql::TokenSpan query, Host& host, bool for_user) {
  Parser parser(query, host.zone());
  const QueryNode tree = parser.take_query();
  parser.expect_end();
  refuse_unknown_functions(parser, host);
  Compiler compiler(host);
  Translated bound = compiler.bind_query(tree, nullptr);
  if (!for_user) return bound;
  std::vector<DataType> types;
  std::ranges::transform(bound.types, std::back_inserter(types), with_intervals_as_text);
  bound.sql = compiler.converted(bound, types);
  return bound;
}

}  // namespace nunatak::spark
