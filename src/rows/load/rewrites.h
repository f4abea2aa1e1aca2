// What `evolve` does for a column that Iceberg cannot widen to hold a value.
#pragma once

#include "rows/load/load_plan.h"

namespace nunatak {

struct Rewrites {
  Rewrites(const LoadPlan& plan, const Target& target);

  Fields columns;      // To rewrite, with their new types.
  std::string advice;  // The statement for the first of those that are left to the user.
};

// The SQL that gives the table's column of this id this type.
std::string rewrite_statement(const Table& table, const Field& column);

}  // namespace nunatak
