#include "kernel/base/text.h"
#include "sql/spark/syntax/parser.h"

namespace nunatak::spark {
namespace {

using Form = FromNode::Form;

FromNode over(Form form, size_t offset, FromNode input) {
  FromNode from{form, offset};
  from.inputs.push_back(std::move(input));
  return from;
}

}  // namespace

FromNode Parser::take_from() {
  FromNode from = take_joins(take_table());
  for (Deeper deeper(*this); at(","); deeper.add()) {
    // As in Spark, a join after a comma sees the tables before the comma.
    from = over(Form::kJoin, take().offset, std::move(from));
    from.join = "CROSS";
    from.inputs.push_back(take_table());
    from = take_joins(std::move(from));
  }
  for (Deeper deeper(*this); at("lateral view"); deeper.add())
    from = take_lateral_view(std::move(from));
  return at_any({"pivot (", "unpivot"}) ? take_pivot(std::move(from)) : std::move(from);
}

FromNode Parser::take_joins(FromNode left) {
  for (Deeper deeper(*this);; deeper.add()) {
    const size_t offset = peek().offset;
    if (at_any({"pivot (", "unpivot"})) {
      left = take_pivot(std::move(left));
      continue;
    }
    if (!at_any({"join", "inner", "left", "right", "full", "cross", "semi", "anti", "natural"}))
      return left;
    left = over(Form::kJoin, offset, std::move(left));
    left.is_natural = accept("natural");
    if (at_any({"left semi", "left anti"})) take();
    left.join = at("join") ? "INNER" : to_upper(take().text);
    accept("outer");
    expect("join");
    left.inputs.push_back(take_table());
    if (accept("on")) {
      left.expression = take_expression();
    } else if (accept("using")) {
      left.columns = take_names_in_parentheses();
    }
  }
}

FromNode Parser::take_table() {
  const Deeper deeper(*this);
  FromNode from{.offset = peek().offset, .is_lateral = accept("lateral")};
  if (at("values") && at_query()) {
    from.form = Form::kQuery;
    from.query = std::make_shared<QueryNode>(take_values());
  } else if (at("(") && at_query(1)) {
    from.form = Form::kQuery;
    from.query = take_subquery();
  } else if (accept("(")) {
    from = take_from();
    expect(")");
    if (!at("as") && !at_alias()) return from;
    from = select_all(select_all(std::move(from))).from.value();
  } else {
    from.name = take_path();
    if (at("(")) {
      from.form = Form::kFunction;
      const size_t end = sql::group_end(tokens_, at_);
      from.tokens.assign(tokens_.begin() + static_cast<ptrdiff_t>(at_) + 1,
                         tokens_.begin() + static_cast<ptrdiff_t>(end));
      at_ = end + 1;
    }
    if (at_any({"for version", "for timestamp", "for system_version", "for system_time"})) take();
    from.by_time = at_any({"timestamp as of", "system_time as of"});
    if (accept_any(
            {"timestamp as of", "system_time as of", "version as of", "system_version as of"})) {
      const size_t first = at_;
      take_operators(0);
      from.tokens.assign(tokens_.begin() + static_cast<ptrdiff_t>(first),
                         tokens_.begin() + static_cast<ptrdiff_t>(at_));
    }
  }
  if (at("tablesample")) refuse_here("TABLESAMPLE");
  if (at("with (")) refuse_here("a table's options in WITH (...)");
  take_alias(from);
  return from;
}

void Parser::take_alias(FromNode& from) {
  if (!accept("as") && (!at_alias() || at("select"))) return;
  from.alias = take_name();
  if (at("(")) from.columns = take_names_in_parentheses();
}

FromNode Parser::take_lateral_view(FromNode input) {
  FromNode view = over(Form::kLateralView, peek().offset, std::move(input));
  expect("lateral view");
  view.keeps_nulls = accept("outer");
  view.expression = take_name_or_call();
  if (!at("as")) view.alias = take_name();
  if (!accept("as") && !at_alias()) return view;
  do {
    view.columns.push_back(take_name());
  } while (accept(","));
  return view;
}

FromNode Parser::take_pivot(FromNode input) {
  const bool is_pivot = at("pivot");
  FromNode from = over(is_pivot ? Form::kPivot : Form::kUnpivot, take().offset, std::move(input));
  from.keeps_nulls = !accept("exclude nulls") && accept("include nulls");
  expect("(");
  do {
    from.values.push_back(take_named());
  } while (accept(","));
  expect("for");
  const size_t offset = peek().offset;
  for (const std::string& name : at("(") ? take_names_in_parentheses() : Names{take_name()})
    from.keys.push_back({Expr::Form::kName, offset, {name}});
  expect("in (");
  do {
    from.cases.push_back(take_named());
  } while (accept(","));
  expect(") )");
  take_alias(from);
  return from;
}

}  // namespace nunatak::spark
