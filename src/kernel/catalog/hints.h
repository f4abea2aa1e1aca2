// Names to suggest in an error. A remote catalog may be large, or refuse to list; that must neither
// delay nor replace the error, so these give what comes cheaply.
#pragma once

#include "kernel/catalog/catalog_backend.h"

namespace nunatak {

std::vector<Namespace> namespaces_to_suggest(NameStore& names);
// In every namespace if they are few, and else in `space`.
std::vector<TableName> names_to_suggest(NameStore& names, const Namespace& space, bool with_views);

}  // namespace nunatak
