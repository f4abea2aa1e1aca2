// What a connection says of itself and its catalogs, in the shapes that ADBC fixes.
#pragma once

#include "rows/arrow/batch.h"
#include "sql/session/names.h"

namespace nunatak::adbc {

// Each name is a pattern of LIKE. What is unset matches all.
struct ObjectFilter {
  int depth = 0;
  std::optional<std::string> catalog, space, table, column;
  std::optional<std::set<std::string>> table_types;
};

Rows list_objects(sql::Session& session, const ObjectFilter& filter);
Rows list_table_types();
Rows list_info(const std::optional<std::set<uint32_t>>& codes);
Fields columns_of_table(sql::Session& session, const sql::Parts& name);

}  // namespace nunatak::adbc
