#include <cmath>

#include "kernel/manifest/manifest_list.h"
#include "kernel/retention/commits.h"
#include "support/expectations.h"
#include "support/memory_table.h"
#include "support/races.h"

namespace nunatak::test {
namespace {

TEST(Regroup, KeepsEveryEntryWhateverItsPartitionAndTheBudget) {
  const std::vector<Value> values{Value(), std::nan(""), 1.5, -0.0, 0.0, -HUGE_VAL};
  for (const int64_t memory_bytes : {1, 20 << 10, 1 << 30}) {
    const MemoryTable table("x double, y double", "x, y", {{"format-version", "3"}});
    std::map<std::string, ManifestEntry> before;
    for (size_t i = 0; i < 40; ++i) {
      const std::string path =
          table.append(str("f{}", i), {{values[i % 6], values[i / 6 % 6]}}).path;
      before[path] = *table.entry(path);
    }
    table.runtime->set_memory(memory_bytes);
    const LoadedTable loaded{table.context, table.catalog, table.name, table.state()};
    before_next(*table.faults, "swap", [&] { table.append("late", {{2.5, 2.5}}); });
    const ManifestRewriteResult result = regroup_manifests(loaded, {});
    EXPECT_EQ(result.removed_manifests, 40);
    EXPECT_EQ(result.added_manifests, 1);
    EXPECT_EQ(table.tasks().size(), 41);
    for (const auto& [path, entry] : before) {
      const EntryPtr after = table.entry(path);
      EXPECT_EQ(after->sequence_number, entry.sequence_number);
      EXPECT_EQ(after->file_sequence_number, entry.file_sequence_number);
      EXPECT_EQ(after->file.first_row_id, entry.file.first_row_id);
      EXPECT_EQ(after->file.partition_key(), entry.file.partition_key());
    }
  }
}

TEST(Regroup, DoesNotReviveAFileThatIsRemovedMeanwhile) {
  const MemoryTable table("id int");
  for (const char* path : {"a", "b", "c"}) table.append(path, {{1}});
  before_next(*table.faults, "swap", [&] { table.commit({.removed = {table.entry("b")}}); });
  regroup_manifests({table.context, table.catalog, table.name, table.state()}, {});
  EXPECT_EQ(table.plan(), "a c");
  const MetadataPtr after = table.metadata();
  EXPECT_EQ(read_manifest_list(table.context, *after, after->head()).size(), 1);
}

TEST(Regroup, SurvivesTheRemovalOfItsSpec) {
  const MemoryTable table("id int");
  for (const char* path : {"a", "b"}) table.append(path, {{1}});
  table.repartition("id");
  table.append("c", {{1}});
  before_next(*table.faults, "swap", [&] {
    table.commit({.removed = {table.entry("a"), table.entry("b")}});
    table.append("d", {{1}});
    table.update({update::RemoveSpecs{{0}}});
  });
  const LoadedTable loaded{table.context, table.catalog, table.name, table.state()};
  EXPECT_EQ(regroup_manifests(loaded, 0).removed_manifests, 0);
  EXPECT_EQ(table.plan(), "c d");
}

}  // namespace
}  // namespace nunatak::test
