// What CALL runs. Names, parameters and columns are Spark's.
#pragma once

#include "sql/statements/statement.h"

namespace nunatak::sql {

struct Call {
  // The argument `table`, read in the catalog that the call names.
  Found table() const;
  Transaction& change(const Found& found) const {
    return statement.session.workspace.change(found.name);
  }

  Statement& statement;
  Scope scope;
  Arguments given;
};

struct Procedure {
  std::string_view name;
  // Both as Schema::parse reads them.
  std::string_view parameters;
  std::string_view columns;
  RowList (*run)(const Call& call);
  bool runs_in_check = false;  // Otherwise a check only binds its arguments and its table.
};

std::vector<Procedure> snapshot_procedures();
std::vector<Procedure> maintenance_procedures();
std::vector<Procedure> import_procedures();
std::vector<Procedure> all_procedures();

}  // namespace nunatak::sql
