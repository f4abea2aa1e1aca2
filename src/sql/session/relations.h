// Tables, as queries scan them.
#pragma once

#include "kernel/manifest/context.h"
#include "nunatak/sql.h"
#include "sql/duckdb/sql_engine.h"
#include "sql/session/frame.h"
#include "sql/session/kept_sources.h"
#include "sql/session/read_set.h"

namespace nunatak::sql {

// For rows that nothing counts.
inline constexpr int64_t kGuessedRows = 10'000;

// In each, `version` holds only the choice of snapshots. `reads` learns what is read of a branch.
std::shared_ptr<Relation> rows_relation(const Table& table, const ScanOptions& version,
                                        std::shared_ptr<ReadSet> reads = nullptr);
// For a query, which must obey the catalog's rules for reading.
std::shared_ptr<Relation> queried_relation(const Table& table, const ScanOptions& version,
                                           std::shared_ptr<ReadSet> reads, KeptSources& kept);
std::shared_ptr<Relation> metadata_relation(const Table& table, const std::string& name,
                                            const ScanOptions& version);
std::shared_ptr<Relation> changes_relation(const Table& table, const ChangesOptions& options);

// `format` is empty if the files tell it.
std::shared_ptr<Relation> file_relation(const Context& context, const std::string& path,
                                        const std::string& format, KeptSources& kept);
std::shared_ptr<Relation> frame_relation(const std::string& name, Frame frame,
                                         const Runtime& runtime);

}  // namespace nunatak::sql
