// DuckDB knows a table by one name, so db.t.id must become t.id.
#pragma once

#include "kernel/base/error.h"
#include "sql/syntax/tokens.h"

namespace nunatak::sql {

struct WrittenTable {
  std::vector<std::string> name;
  std::vector<std::string> whole;  // With its catalog and namespace.
  std::string source;              // The first token of what stands for it in a FROM clause.
  bool has_alias = false;          // The statement gives it one, which may be its own name.
};

// Tables whose last parts are alike are called by all their parts. Throws QueryError, with an
// offset in the user's text, where a name could mean two things.
Tokens with_columns_shortened(const Tokens& query, const std::vector<WrittenTable>& tables);

}  // namespace nunatak::sql
