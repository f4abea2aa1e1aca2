// What database drivers ask of a session besides single statements.
#pragma once

#include "sql/session/names.h"

namespace nunatak::sql {

// Runs the statement for each row of parameters, with one commit. Counts are added up, and the rows
// of queries follow each other. Inside a transaction, a failure leaves the earlier rows' changes.
SqlResult execute_many(Session& session, std::string_view statement, ParameterRows parameters);

// The columns that a query would give.
Fields describe_query(Session& session, std::string_view query, std::vector<Literal> parameters);

struct Ingest {
  enum class Mode { kCreate, kAppend, kReplace, kCreateOrAppend };

  Parts table;
  Mode mode = Mode::kCreate;
  bool is_temporary = false;
};
// Writes the rows as one statement would, but without the query engine. Gives their number.
int64_t ingest(Session& session, const Ingest& target, ArrowStream rows);

// Runs `body` in the open transaction, or else in one of its own.
void as_one_statement(Session& session, const std::function<void()>& body);

}  // namespace nunatak::sql
