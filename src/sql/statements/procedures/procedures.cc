#include "sql/statements/procedures/procedures.h"

#include "kernel/base/text.h"

namespace nunatak::sql {

Found Call::table() const {
  const Parts parts = given.table_name();
  Found found = require_object(statement.session, scope, parts);
  if (!found.table || !found.suffix.empty())
    fail(kInvalidArgument, "{} is not a table", excerpt(format_name(parts)));
  return found;
}

std::vector<Procedure> all_procedures() {
  std::vector<Procedure> all = snapshot_procedures();
  std::ranges::copy(maintenance_procedures(), std::back_inserter(all));
  std::ranges::copy(import_procedures(), std::back_inserter(all));
  return all;
}

SqlResult run_call(Statement& statement) {
  const Name name = statement.parser.take_dotted_name();
  const Tokens arguments = statement.parser.take_group();
  statement.end();

  Session& session = statement.session;
  const Parts& parts = name.parts;
  Scope scope = session.scope;
  if (parts.size() > 3 ||
      (parts.size() > 1 && !equals_ignoring_case(parts[parts.size() - 2], "system"))) {
    statement.parser.fail_at(name.offset, "a procedure's name is [catalog.]system.name");
  }
  if (parts.size() == 3 && parts[0] != scope.catalog_name) {
    const auto named = session.catalogs.find(parts[0]);
    if (named == session.catalogs.end())
      statement.parser.fail_at(name.offset, "there is no catalog " + excerpt(parts[0]));
    scope = {named->first, named->second, kDefaultNamespace};
  }
  std::vector<std::string> known;
  for (const Procedure& procedure : all_procedures()) {
    known.emplace_back(procedure.name);
    if (!equals_ignoring_case(procedure.name, parts.back())) continue;
    const Call call{
        statement, scope,
        statement.binder.evaluate_arguments(arguments, procedure.name, procedure.parameters)};
    if (session.is_checking && !procedure.runs_in_check) return call.table(), SqlResult();
    return rows_result(procedure.columns, procedure.run(call));
  }
  statement.parser.fail_at(name.offset, str("there is no procedure {}{}", excerpt(parts.back()),
                                            suggestion(parts.back(), known)));
}

}  // namespace nunatak::sql
