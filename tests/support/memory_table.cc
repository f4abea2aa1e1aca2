#include "support/memory_table.h"

#include <algorithm>

#include "kernel/base/error.h"
#include "kernel/base/text.h"
#include "kernel/manifest/manifest_list.h"
#include "kernel/manifest/manifest_reader.h"
#include "kernel/metadata/evolution.h"
#include "support/memory_io.h"
#include "support/memory_store.h"

namespace nunatak::test {

MemoryTable::MemoryTable(std::string_view schema, std::string partition_by, Properties properties,
                         uint64_t seed)
    : runtime(std::make_shared<SeededRuntime>(seed)),
      bare_io(make_memory_io([clock = runtime] { return clock->clock_ms.load(); })),
      bare_store(make_memory_store()),
      context(with_faults(bare_io, faults), runtime),
      catalog(make_pointer_catalog(with_faults(bare_store, faults), context.io, runtime, "/lake")) {
  bare_store->create_namespace(name.space, {});
  const TableDefinition definition{.schema = Schema::parse(schema),
                                   .partition_by = std::move(partition_by),
                                   .location = catalog->default_location(name),
                                   .properties = std::move(properties)};
  PendingCommit creation(context, catalog, name, {std::make_shared<TableMetadata>()});
  creation.add(define_table(creation.base(), definition, runtime->random_uuid()));
  creation.commit();
}

TableState MemoryTable::state() const {
  return make_pointer_catalog(bare_store, bare_io, runtime, "/lake")->load(name).value();
}

std::unique_ptr<PendingCommit> MemoryTable::begin() const {
  return std::make_unique<PendingCommit>(context, catalog, name, state());
}

MetadataPtr MemoryTable::update(Updates updates) const {
  const auto pending = begin();
  pending->add(std::move(updates));
  return pending->commit().metadata;
}

MetadataPtr MemoryTable::commit(FileChange change) const {
  const auto pending = begin();
  if (!change.read) change.read = pending->current();
  pending->add({}, std::move(change));
  return pending->commit().metadata;
}

MetadataPtr MemoryTable::evolve(const std::vector<SchemaChange>& changes) const {
  return update(evolve_schema(*metadata(), changes, false));
}

MetadataPtr MemoryTable::repartition(std::string_view terms) const {
  const MetadataPtr table = metadata();
  return update(
      {update::AddSpec{parse_spec(*table, table->schema(), terms)}, update::SetDefaultSpec{}});
}

DataFile MemoryTable::append(const std::string& path, const std::vector<Row>& rows) const {
  DataFile file = data_file(*metadata(), path, rows);
  add({file});
  return file;
}

PlanRequest MemoryTable::request(std::string_view filter) const {
  const MetadataPtr table = metadata();
  return {context, table, bind_filter(Expression::parse(filter), table->schema().fields)};
}

std::vector<TaskPtr> MemoryTable::tasks(std::string_view filter) const {
  const PlanRequest planned = request(filter);
  return collect(plan_snapshot(planned, planned.table->head()));
}

std::string MemoryTable::plan(std::string_view filter) const { return describe(tasks(filter)); }

EntryPtr MemoryTable::entry(std::string_view path) const {
  const MetadataPtr table = metadata();
  for (const ManifestFile& manifest : read_manifest_list(context, *table, table->head())) {
    for (ManifestReader reader(context, *table, manifest); reader.next();) {
      if (!reader.entry().is_live() || reader.entry().file.path != path) continue;
      return std::make_shared<ManifestEntry>(reader.whole_entry());
    }
  }
  fail(kNotFound, "main has no file {}", path);
}

std::string describe(const std::vector<TaskPtr>& tasks) {
  std::vector<std::string> files;
  for (const TaskPtr& task : tasks) {
    std::vector<std::string> deletes;
    for (const EntryPtr& entry : task->deletes) deletes.push_back(entry->file.path);
    std::ranges::sort(deletes);
    files.push_back(task->entry.file.path +
                    (deletes.empty() ? "" : str("({})", join(deletes, ","))));
  }
  std::ranges::sort(files);
  return join(files, " ");
}

}  // namespace nunatak::test
