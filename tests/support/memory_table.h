#pragma once

#include <memory>
#include <string>

#include "kernel/commit/pending_commit.h"
#include "kernel/plan/planner.h"
#include "nunatak/schema_change.h"
#include "support/faults.h"
#include "support/imaginary_files.h"
#include "support/seeded_runtime.h"

namespace nunatak::test {

// The table db.t, in a catalog and storage of its own.
struct MemoryTable {
  explicit MemoryTable(std::string_view schema, std::string partition_by = "",
                       Properties properties = {}, uint64_t seed = 1);

  TableState state() const;
  MetadataPtr metadata() const { return state().metadata; }
  std::unique_ptr<PendingCommit> begin() const;

  // Each commits at once. A change with no `read` is taken to have read the newest version.
  MetadataPtr update(Updates updates) const;
  MetadataPtr commit(FileChange change) const;
  MetadataPtr add(std::vector<DataFile> files) const { return commit({.added = std::move(files)}); }
  MetadataPtr evolve(const std::vector<SchemaChange>& changes) const;
  MetadataPtr repartition(std::string_view terms) const;
  DataFile append(const std::string& path, const std::vector<Row>& rows) const;

  PlanRequest request(std::string_view filter = "true") const;
  std::vector<TaskPtr> tasks(std::string_view filter = "true") const;
  // Such as "a b(d1,d2)": the data files of main, sorted, each with its delete files.
  std::string plan(std::string_view filter = "true") const;
  // The live entry of main for a data file or a delete file.
  EntryPtr entry(std::string_view path) const;

  const TableName name{{"db"}, "t"};
  std::shared_ptr<SeededRuntime> runtime;
  std::shared_ptr<Faults> faults = std::make_shared<Faults>();
  std::shared_ptr<FileIO> bare_io;  // These two are out of the reach of `faults`.
  std::shared_ptr<PointerStore> bare_store;
  Context context;
  std::shared_ptr<CatalogBackend> catalog;
};

std::string describe(const std::vector<TaskPtr>& tasks);

}  // namespace nunatak::test
