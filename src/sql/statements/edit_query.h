// DELETE, UPDATE and MERGE are each one query, whose rows say what becomes of the table's.
#pragma once

#include "rows/table/edits/row_edits.h"
#include "sql/statements/statement.h"

namespace nunatak::sql {

struct TargetName {
  // A name and any alias.
  static TargetName take(Parser& parser);

  Name name;
  std::string alias;  // The name's last part if none is given.
};

struct SetItem {
  Name column;
  Tokens value;
};
std::vector<SetItem> take_set_items(Parser& parser, Parser::Words stops);

// What happens to the rows that meet the condition, if no earlier action has taken them.
struct Action {
  Edit edit = Edit::kNone;
  Tokens condition;  // None for every row.
  std::vector<SetItem> values;
};

class EditQuery {
 public:
  EditQuery(Statement& statement, const TargetName& name, Command command);

  Target& target() { return target_; }
  const Fields& columns() const { return edits_.columns(); }
  // The target and its alias, for a FROM clause.
  const Tokens& from() const { return from_; }
  // Null where an outer join found no row of the target.
  Tokens position() const;

  // What happens to the rows that a FROM clause gives. They are the target's, unless `are_new`.
  struct Branch {
    std::vector<Action> actions;
    Tokens rows;
    bool are_new = false;
    // For an outer join, the alias of its source and what happens to the rows of that which find
    // no row of the target.
    Tokens source;
    std::vector<Action> unmatched;
  };
  // `with` goes before the branches. A row that is picked twice is an error, unless `may_repeat`.
  SqlResult run(const Tokens& with, const std::vector<Branch>& branches, bool may_repeat);

 private:
  using Values = std::map<int, Tokens>;  // By field id.

  Values bind_values(const Action& action);
  Tokens value_for(const Field& field, const Values& values, const std::optional<Tokens>& old);
  Tokens outcome(const Action& action, bool is_new, const Fields& written);
  Tokens outcomes(const std::vector<Action>& actions, bool are_new, const Fields& written);
  Tokens select(const Branch& branch, const Fields& written);

  Statement& statement_;
  Target target_;
  RowEdits edits_;
  Tokens alias_;
  Parts written_;
  Tokens from_;
  std::set<int> assigned_;  // The top-level columns that an update sets, or a part of.
};

}  // namespace nunatak::sql
