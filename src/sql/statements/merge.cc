// The expressions in each of MERGE's three kinds of clause see only the tables that SQL says they
// do.

#include "kernel/base/text.h"
#include "sql/statements/merge_evolution.h"

namespace nunatak::sql {
namespace {

enum Match { kMatched, kNotMatched, kNotMatchedBySource, kMatchCount };

struct Clause {
  Action action;
  bool takes_all = false;              // SET * or INSERT *
  std::vector<Tokens> unnamed_values;  // INSERT VALUES (...)
  size_t offset = 0;
};

// The alias that follows a table, a call or a subquery; else the table's own name.
std::string alias_of(TokenSpan source) {
  size_t path_end = 0;
  std::string own = source[0].is_name() ? read_path(source, path_end).back() : "source";
  size_t last = 0;
  for (size_t at = 0; at < source.size(); ++at) {
    if (!opens_group(source[at])) last = at;
    if (opens_group(source[at])) at = group_end(source, at);
  }
  const bool is_alias = last > 0 && last >= path_end && source[last].is_name();
  return is_alias ? source[last].text : own;
}

void take_insert(Parser& parser, Clause& clause) {
  clause.action.edit = Edit::kInsert;
  clause.takes_all = parser.accept("*") || parser.accept_phrase("by name");
  if (clause.takes_all) return;
  std::vector<Name> names;
  if (parser.at("("))
    parser.take_list_in_parentheses([&] { names.push_back(parser.take_dotted_name()); });
  parser.expect("values");
  std::vector<Tokens>& values = clause.unnamed_values;
  parser.take_list_in_parentheses([&] { values.push_back(parser.take_until({","}, "a value")); });
  if (names.empty()) return;
  if (names.size() != values.size()) {
    parser.fail_at(names[0].offset,
                   str("there are {} columns, but {} values", names.size(), values.size()));
  }
  for (size_t i = 0; i < names.size(); ++i) clause.action.values.push_back({names[i], values[i]});
  values.clear();
}

Clause take_clause(Parser& parser, Match match) {
  Clause clause{.offset = parser.peek().offset};
  if (parser.accept("and")) clause.action.condition = parser.take_until({"then"}, "a condition");
  parser.expect("then");
  if (parser.accept_phrase("do nothing")) return clause;
  if (match == kNotMatched) {
    parser.expect("insert");
    take_insert(parser, clause);
  } else if (parser.accept("delete")) {
    clause.action.edit = Edit::kDelete;
  } else {
    if (!parser.accept("update")) parser.fail_expected("UPDATE or DELETE");
    parser.expect("set");
    clause.action.edit = Edit::kUpdate;
    clause.takes_all = match == kMatched && parser.accept("*");
    if (!clause.takes_all)
      clause.action.values = take_set_items(parser, {",", "when", "returning"});
  }
  return clause;
}

Match take_match(Parser& parser) {
  const bool is_matched = !parser.accept("not");
  parser.expect("matched");
  if (is_matched) return kMatched;
  if (parser.accept_phrase("by source")) return kNotMatchedBySource;
  parser.accept_phrase("by target");
  return kNotMatched;
}

Action with_columns_named(const Clause& clause, const Fields& columns, const Tokens& source) {
  Action action = clause.action;
  if (!clause.takes_all && clause.unnamed_values.empty()) return action;
  if (!clause.takes_all && clause.unnamed_values.size() != columns.size()) {
    fail(kInvalidArgument, "the table has {} columns, but there are {} values", columns.size(),
         clause.unnamed_values.size());
  }
  for (size_t i = 0; i < columns.size(); ++i) {
    Tokens value =
        clause.takes_all ? source + "." + name_token(columns[i].name) : clause.unnamed_values[i];
    if (clause.takes_all) value[0].offset = clause.offset;
    action.values.push_back({{{columns[i].name}, clause.offset}, std::move(value)});
  }
  return action;
}

// Whether it has no subquery, window or unnest, which DuckDB would run over the rows of both kinds,
// and never takes the source's whole row, which the join widens.
bool is_plain(const Action& action, const Token& source) {
  const auto is_plain_text = [&](TokenSpan tokens) {
    for (size_t at = 0; at < tokens.size(); ++at) {
      const bool is_source =
          tokens[at].is_name() && equals_ignoring_case(tokens[at].text, source.text);
      if (is_any(tokens[at], {"select", "from", "columns", "over", "unnest", "unlist",
                              "generate_subscripts", "regexp_split_to_table"}) ||
          (is_source && !(token_at(tokens, at + 1).is(".") && token_at(tokens, at + 2).is_name())))
        return false;
    }
    return true;
  };
  return is_plain_text(action.condition) &&
         std::ranges::all_of(action.values, is_plain_text, &SetItem::value);
}

// For * the source must have each column once. Outside a subquery, DuckDB has renamed any repeats.
void check_source_columns(Statement& statement, const Tokens& source, const Fields& columns) {
  const bool is_plain_subquery =
      source[0].is("(") && token_at(source, 1).is("select") && statement.with.empty() &&
      (group_end(source, 0) + 1 == source.size() || source.back().is_name());
  const Fields given = statement.binder.describe(
      is_plain_subquery ? Tokens() + TokenSpan(source).first(group_end(source, 0) + 1)
                        : statement.with + "SELECT * FROM" + source);
  for (const Field& column : columns) {
    const auto count = std::ranges::count_if(
        given, [&](const Field& field) { return equals_ignoring_case(field.name, column.name); });
    if (count != 1)
      fail(kInvalidArgument, "* needs one column {} in the source, which has {}",
           excerpt(column.name), count);
  }
}

}  // namespace

SqlResult run_merge(Statement& statement) {
  Parser& parser = statement.parser;
  MergeEvolution evolution(statement);
  parser.expect("into");
  const TargetName name = TargetName::take(parser);
  parser.expect("using");
  const Tokens source = parser.take_until({"on"}, "a table or a query");
  parser.expect("on");
  const Tokens condition = in_parentheses(parser.take_until({"when"}, "a condition"));
  std::vector<Clause> clauses[kMatchCount];
  do {
    const size_t offset = parser.peek().offset;
    parser.expect("when");
    const Match match = take_match(parser);
    if (!clauses[match].empty() && clauses[match].back().action.condition.empty()) {
      parser.fail_at(offset, "this clause is never reached: the one before it has no condition");
    }
    clauses[match].push_back(take_clause(parser, match));
    evolution.note(clauses[match].back().action, clauses[match].back().takes_all);
  } while (parser.at("when"));
  statement.end();

  evolution.apply(name, source, alias_of(source));
  EditQuery query(statement, name, Command::kMerge);
  const Tokens alias = name_token(alias_of(source));
  const Tokens kept = name_token("merge:source");
  const Tokens given = kept + "AS" + alias;
  const Tokens on = sql("ON") + condition;
  // Unlike an anti join, the outer join passes the source's keys on to the target's scan.
  Tokens rows[kMatchCount] = {query.from() + "JOIN" + given + on,
                              sql("(SELECT") + alias + ".* FROM" + given + "LEFT JOIN" +
                                  query.from() + on + "WHERE" + query.position() + "IS NULL) AS" +
                                  alias,
                              query.from() + "ANTI JOIN" + given + on};
  // DuckDB takes a subquery only in the condition of an inner join.
  const bool has_subquery =
      std::ranges::any_of(condition, [](const Token& token) { return token.is("select"); });
  if (has_subquery) {
    rows[kNotMatched] =
        given + "WHERE NOT EXISTS (SELECT 1 FROM" + query.from() + "WHERE" + condition + ")";
    rows[kNotMatchedBySource] =
        query.from() + "WHERE NOT EXISTS (SELECT 1 FROM" + given + "WHERE" + condition + ")";
  }
  const auto takes_all = [](const auto& list) {
    return std::ranges::any_of(list, &Clause::takes_all);
  };
  if (std::ranges::any_of(clauses, takes_all)) {
    statement.binder.at(source[0].offset, [&] {
      check_source_columns(statement, source, evolution.starred(query.columns()));
    });
  }
  std::vector<EditQuery::Branch> branches;
  for (const Match match : {kMatched, kNotMatched, kNotMatchedBySource}) {
    if (!clauses[match].empty()) branches.push_back({{}, rows[match], match == kNotMatched});
    for (const Clause& clause : clauses[match]) {
      branches.back().actions.push_back(statement.binder.at(clause.offset, [&] {
        return with_columns_named(
            clause, clause.takes_all ? evolution.starred(query.columns()) : query.columns(), alias);
      }));
    }
  }
  // One join for both kinds reads the target once.
  const auto are_plain = [&](const EditQuery::Branch& branch) {
    return std::ranges::all_of(branch.actions,
                               [&](const Action& action) { return is_plain(action, alias[0]); });
  };
  if (!clauses[kMatched].empty() && !clauses[kNotMatched].empty() && !has_subquery &&
      are_plain(branches[0]) && are_plain(branches[1])) {
    branches[0].rows = given + "LEFT JOIN" + query.from() + on;
    branches[0].source = alias;
    branches[0].unmatched = std::move(branches[1].actions);
    branches.erase(branches.begin() + 1);
  }
  // Every join must see the same source, even one that calls random().
  const Tokens with = (statement.with.empty() ? sql("WITH") : statement.with + ",") + kept +
                      (branches.size() > 1 ? "AS MATERIALIZED" : "AS NOT MATERIALIZED") +
                      "(SELECT * FROM" + source + ")";
  // As in Spark: where any match deletes the row, it does not matter which.
  const std::vector<Clause>& matched = clauses[kMatched];
  const bool any_match_deletes = !matched.empty() && matched[0].action.edit == Edit::kDelete &&
                                 matched[0].action.condition.empty();
  return query.run(with, branches, any_match_deletes);
}

}  // namespace nunatak::sql
