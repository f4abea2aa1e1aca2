// Tables, as queries scan them.
#pragma once

#include "engine/sql_engine.h"
#include "nunatak/table.h"

namespace nunatak::sql {

// In each, `version` holds only the choice of snapshots.
std::shared_ptr<Relation> rows_relation(const Table& table, const ScanOptions& version);
std::shared_ptr<Relation> metadata_relation(const Table& table, const std::string& name,
                                            const ScanOptions& version);
std::shared_ptr<Relation> changes_relation(const Table& table, const ChangesOptions& options);

}  // namespace nunatak::sql
