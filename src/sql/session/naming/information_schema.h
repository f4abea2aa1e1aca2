#pragma once

#include "sql/session/names.h"

namespace nunatak::sql {

// Null unless the name is [catalog.]information_schema.*, and no table has it.
std::shared_ptr<const Relation> information_schema(Session& session, const Scope& scope,
                                                   const Parts& parts);

// At every level.
std::set<Namespace> namespaces_of(const Catalog& catalog);

}  // namespace nunatak::sql
