#include "kernel/base/text.h"
#include "sql/spark/syntax/parser.h"

namespace nunatak::spark {
namespace {

using Sets = std::vector<std::vector<size_t>>;

constexpr size_t kMaxGroupingSets = 4096;

FromNode from_query(QueryNode query) {
  FromNode from{FromNode::Form::kQuery, query.offset};
  from.query = std::make_shared<QueryNode>(std::move(query));
  return from;
}

bool is_finished(const QueryNode& query) {
  return !query.order.empty() || query.limit || query.skipped || !query.with.empty();
}

// Whether it only filters its FROM clause, whose aliases a pipe then still sees.
bool is_plain_from(const QueryNode& query) {
  return query.form == QueryNode::Form::kSelect && query.from && query.items.size() == 1 &&
         query.items[0].form == Expr::Form::kStar && query.items[0].offset == sql::kNowhere &&
         query.items[0].arguments.empty() && !query.grouping && !is_finished(query);
}

Sets product(const Sets& a, const Sets& b) {
  if (a.size() * b.size() > kMaxGroupingSets)
    fail(kInvalidArgument, "GROUP BY is past the limit of {} sets", kMaxGroupingSets);
  Sets all;
  for (const auto& left : a) {
    for (const auto& right : b)
      std::ranges::copy(right, std::back_inserter(all.emplace_back(left)));
  }
  return all;
}

Sets rollup_or_cube(const Sets& parts, bool is_cube) {
  Sets all{{}};
  for (const auto& part : parts) {
    if (is_cube) {
      all = product(all, {part, {}});
    } else {
      all.insert(all.begin(), product({all[0]}, {part})[0]);
    }
  }
  return all;
}

}  // namespace

QueryNode select_all(FromNode from) {
  return {.offset = from.offset, .items = {{Expr::Form::kStar}}, .from = std::move(from)};
}

QueryNode select_all(QueryNode query) { return select_all(from_query(std::move(query))); }

QueryNode Parser::take_query() {
  Deeper deeper(*this);
  QueryNode head;
  if (accept("with")) {
    head.is_recursive = !peek(1).is("as") && accept("recursive");
    do {
      QueryNode::Cte& cte = head.with.emplace_back(take_name());
      if (at("(") && !at_query(1)) cte.columns = take_names_in_parentheses();
      accept("as");
      if (peek().offset == sql::kNowhere)
        head.materializes = !accept("not materialized") && accept("materialized");
      cte.query = take_subquery();
    } while (accept(","));
  }
  QueryNode query = take_combined(false);
  take_ordering(query);
  for (; accept("| >"); deeper.add()) query = take_pipe(std::move(query));
  if (head.with.empty()) return query;
  if (!query.with.empty()) query = select_all(std::move(query));
  query.with = std::move(head.with);
  query.is_recursive = head.is_recursive;
  query.materializes = head.materializes;
  return query;
}

std::shared_ptr<const QueryNode> Parser::take_subquery() {
  expect("(");
  auto query = std::make_shared<QueryNode>(take_query());
  expect(")");
  return query;
}

QueryNode Parser::take_combined(bool only_intersections) {
  const auto take_input = [&] {
    return only_intersections ? take_simple_query() : take_combined(true);
  };
  QueryNode left = take_input();
  std::optional<Deeper> deeper;
  while (only_intersections ? at("intersect") : at_any({"union", "except", "minus"})) {
    const Token& word = take();
    std::string operation = word.is("minus") ? "EXCEPT" : to_upper(word.text);
    if (!accept("distinct") && accept("all")) operation += " ALL";
    if (!deeper || left.operation != operation) {
      deeper ? deeper->add() : void(deeper.emplace(*this));
      QueryNode both{
          .form = QueryNode::Form::kCombined, .offset = word.offset, .operation = operation};
      both.inputs.push_back(std::move(left));
      left = std::move(both);
    }
    left.inputs.push_back(take_input());
  }
  return left;
}

QueryNode Parser::take_simple_query() {
  if (accept("(")) {
    QueryNode inner = take_query();
    expect(")");
    return inner;
  }
  if (at("values")) {
    FromNode rows = from_query(take_values());
    take_alias(rows);
    return rows.columns.empty() ? *rows.query : select_all(std::move(rows));
  }
  if (accept("table")) return select_all(take_table());
  if (!accept("from")) return take_select({});
  FromNode from = take_from();
  if (at("into") || at("overwrite") || at("insert")) refuse_here("FROM with several INSERTs");
  return at("select") ? take_select(std::move(from)) : select_all(std::move(from));
}

QueryNode Parser::take_select(std::optional<FromNode> from) {
  QueryNode query{.offset = peek().offset, .from = std::move(from)};
  if (!accept("select")) fail_expected("a query");
  if (at("transform (") && sql::token_at(tokens_, sql::group_end(tokens_, at_ + 1) + 1).is("using"))
    refuse_here("TRANSFORM ... USING");
  if (at_any({"distinct", "all"}) && !sql::is_any(peek(1), {",", "from"}))
    query.is_distinct = take().is("distinct");
  do {
    query.items.push_back(take_named());
  } while (accept(","));
  if (!query.from && accept("from")) query.from = take_from();
  while (at("lateral view"))
    query.from = take_lateral_view(query.from ? std::move(*query.from) : from_query({}));
  if (accept("where")) query.where = take_expression();
  if (accept("group by")) query.grouping = take_grouping();
  if (accept("having")) query.having = take_expression();
  if (accept("window")) {
    do {
      std::string name = take_name();
      expect("as");
      query.windows.emplace_back(std::move(name), take_window());
    } while (accept(","));
  }
  return query;
}

QueryNode Parser::take_values() {
  QueryNode query{QueryNode::Form::kValues, take().offset};
  query.items = take_expressions();
  return query;
}

Grouping Parser::take_grouping() {
  Grouping grouping;
  const auto take_set = [&] {
    std::vector<size_t> set;
    const bool is_list =
        at("(") &&
        sql::is_any(sql::token_at(tokens_, sql::group_end(tokens_, at_) + 1), {",", ")"}) &&
        !at_query(1);
    if (is_list) take();
    for (Expr& key :
         is_list ? (at(")") ? Exprs() : take_expressions()) : Exprs{take_expression()}) {
      set.push_back(grouping.keys.size());
      grouping.keys.push_back(std::move(key));
    }
    if (is_list) expect(")");
    return set;
  };
  const std::function<std::optional<Sets>()> take_sets = [&]() -> std::optional<Sets> {
    const bool is_cube = at("cube (");
    const bool is_listed = at("grouping sets (");
    if (!accept_any({"rollup (", "cube (", "grouping sets ("})) return std::nullopt;
    const Deeper deeper(*this);
    Sets parts;
    do {
      const auto inner = is_listed ? take_sets() : std::nullopt;
      std::ranges::copy(inner ? *inner : Sets{take_set()}, std::back_inserter(parts));
    } while (accept(","));
    expect(")");
    return is_listed ? parts : rollup_or_cube(parts, is_cube);
  };

  if (at("all") && !sql::is_any(peek(1), {",", "."})) return take(), Grouping{.is_all = true};
  Sets sets{{}};
  Sets plain;
  bool has_sets = false;
  do {
    const auto some = take_sets();
    has_sets |= some.has_value();
    if (!some) {
      plain.push_back({grouping.keys.size()});
      if (accept("( )"))
        plain.back().clear();
      else
        grouping.keys.push_back(take_expression());
    }
    sets = product(sets, some.value_or(Sets{some ? std::vector<size_t>() : plain.back()}));
  } while (accept(","));
  if (at_any({"with rollup", "with cube"})) {
    take();
    grouping.sets = rollup_or_cube(plain, take().is("cube"));
  } else if (auto listed = take_sets()) {
    grouping.sets = std::move(*listed);
  } else if (has_sets) {
    grouping.sets = std::move(sets);
  }
  return grouping;
}

// There is one partition here, so SORT BY orders all rows, and DISTRIBUTE BY does nothing.
bool Parser::take_ordering(QueryNode& query) {
  if (!at_any({"order by", "sort by", "cluster by", "distribute by", "limit", "offset"}))
    return false;
  if (is_finished(query) || query.form == QueryNode::Form::kValues)
    query = select_all(std::move(query));
  if (accept("order by")) query.order = take_sort_keys();
  if (accept("cluster by")) query.order = take_sort_keys();
  if (accept("distribute by")) take_expressions();
  if (accept("sort by")) query.order = take_sort_keys();
  if (!accept("limit all") && accept("limit")) query.limit = take_expression();
  if (accept("offset")) query.skipped = take_expression();
  return true;
}

QueryNode Parser::take_pipe(QueryNode input) {
  QueryNode query = is_plain_from(input) ? std::move(input) : select_all(std::move(input));
  const auto take_items = [&](Exprs& items) {
    do {
      items.push_back(take_named());
    } while (accept(","));
  };
  if (accept("where")) {
    Expr test = take_expression();
    query.where =
        query.where ? call("and", {std::move(*query.where), std::move(test)}) : std::move(test);
  } else if (accept("extend")) {
    take_items(query.items);
  } else if (accept("select")) {
    query.is_distinct = accept("distinct");
    take_items(query.items = {});
  } else if (accept("drop")) {
    query.items[0].arguments = take_expressions();
  } else if (accept("aggregate")) {
    Exprs aggregates;
    if (!at("group by")) take_items(aggregates);
    query.items.clear();
    if (accept("group by")) take_items(query.items);
    query.grouping.emplace();
    for (const Expr& key : query.items)
      query.grouping->keys.push_back(key.form == Expr::Form::kAlias ? key.arguments[0] : key);
    std::ranges::move(aggregates, std::back_inserter(query.items));
  } else if (accept("as")) {
    query = select_all(std::move(query));
    query.from->alias = take_name();
  } else if (at_any(
                 {"join", "inner", "left", "right", "full", "cross", "semi", "anti", "natural"})) {
    if (query.where) query = select_all(std::move(query));
    query.from = take_joins(std::move(*query.from));
  } else if (!take_ordering(query)) {
    refuse_here("the pipe operator " + excerpt(to_upper(peek().text)));
  }
  return query;
}

}  // namespace nunatak::spark
