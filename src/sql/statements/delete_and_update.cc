#include "sql/statements/edit_query.h"

namespace nunatak::sql {
namespace {

// The other tables of DELETE ... USING and UPDATE ... FROM, and WHERE.
struct Selection {
  Selection(Parser& parser, std::string_view joining_word) {
    if (parser.accept(joining_word)) others = parser.take_until({"where", "returning"}, "a table");
    // Whatever else follows is an error here, and not a clause of the query that we make.
    if (parser.accept("where")) condition = parser.take_until({"returning"}, "a condition");
  }

  Tokens rows_of(const EditQuery& query) const {
    Tokens rows = query.from();
    if (!others.empty()) rows += sql(",") + others;
    return std::move(rows) + "WHERE" +
           (condition.empty() ? sql("true") : in_parentheses(condition));
  }

  Tokens others;
  Tokens condition;
};

}  // namespace

SqlResult run_delete(Statement& statement) {
  statement.parser.expect("from");
  const TargetName name = TargetName::take(statement.parser);
  const Selection selection(statement.parser, "using");
  statement.end();
  EditQuery query(statement, name, Command::kDelete);

  // With a filter of the library's own, files whose every row matches are dropped unread.
  if (selection.others.empty() && statement.with.empty() && !statement.only_explain) {
    const auto filter = selection.condition.empty()
                            ? Expression()
                            : statement.binder.exact_filter(query.from(), selection.condition);
    if (filter) {
      const Target& target = query.target();
      return changed_rows(0, 0,
                          target.transaction.delete_where(*filter, target.options).rows_deleted);
    }
  }
  return query.run(statement.with, {{{{Edit::kDelete}}, selection.rows_of(query)}}, true);
}

SqlResult run_truncate(Statement& statement) {
  statement.parser.accept("table");
  const Name name = statement.parser.take_dotted_name();
  statement.end();
  const Target target(statement, name);
  if (statement.session.is_checking) return {};
  return changed_rows(0, 0, target.transaction.truncate(target.options).rows_deleted);
}

SqlResult run_update(Statement& statement) {
  const TargetName name = TargetName::take(statement.parser);
  statement.parser.expect("set");
  const Action action{
      Edit::kUpdate, {}, take_set_items(statement.parser, {",", "from", "where", "returning"})};
  const Selection selection(statement.parser, "from");
  statement.end();
  EditQuery query(statement, name, Command::kUpdate);
  return query.run(statement.with, {{{action}, selection.rows_of(query)}}, false);
}

}  // namespace nunatak::sql
