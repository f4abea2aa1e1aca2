// Files in a table's hidden folder _ownership/. Unlike a property, they are seen by every catalog
// that has the table, whichever version it points at.
//
//   TABLE-UUID.claim-N   empty; made by the Nth adoption
//   TABLE-UUID.added-ID  a name on each line: files that were added in place
#pragma once

#include <string>
#include <unordered_set>
#include <vector>

#include "kernel/base/runtime.h"
#include "kernel/metadata/table_metadata.h"
#include "nunatak/file_io.h"

namespace nunatak {

std::vector<std::string> claim_files(FileIO& io, const TableMetadata& table);

// 0 if it was never adopted.
int64_t newest_claim(FileIO& io, const TableMetadata& table);
// Gives its number. From then on no catalog deletes until it has committed that number.
int64_t make_claim(FileIO& io, const TableMetadata& table);

// Lists only the names that could pass for a writer's, so it seldom writes anything.
void record_added_files(FileIO& io, Runtime& runtime, const TableMetadata& table,
                        const std::vector<std::string>& paths);
std::unordered_set<std::string> added_file_names(FileIO& io, const TableMetadata& table);

}  // namespace nunatak
