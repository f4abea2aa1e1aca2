// MERGE WITH SCHEMA EVOLUTION first gives the table the columns, fields and wider types of the
// source that its clauses take.
#pragma once

#include "sql/statements/edit_query.h"

namespace nunatak::sql {

class MergeEvolution {
 public:
  explicit MergeEvolution(Statement& statement)
      : statement_(statement), is_on_(statement.parser.accept_phrase("with schema evolution")) {}
  MergeEvolution(const MergeEvolution&) = delete;
  MergeEvolution& operator=(const MergeEvolution&) = delete;
  // Takes the change back if the statement has failed, or was only explained.
  ~MergeEvolution();

  // For each clause. `takes_all` is for *.
  void note(const Action& action, bool takes_all);
  void apply(const TargetName& target, const Tokens& source, const std::string& alias);
  // Those of the table's that * stands for: here the source may lack some.
  Fields starred(Fields columns) const;

 private:
  Statement& statement_;
  bool is_on_;
  bool takes_all_ = false;
  std::vector<SetItem> items_;
  Fields source_;
  PendingCommit* pending_ = nullptr;
  PendingCommit::Savepoint before_;
  const int exceptions_ = std::uncaught_exceptions();
};

}  // namespace nunatak::sql
