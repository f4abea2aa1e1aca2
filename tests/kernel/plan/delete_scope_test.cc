// Which delete files apply to which data files.
#include "support/expectations.h"
#include "support/memory_table.h"

namespace nunatak::test {
namespace {

DataFile by_id(const MemoryTable& table, int spec_id, std::string path, const Row& row) {
  const MetadataPtr metadata = table.metadata();
  return equality_deletes(*metadata, metadata->spec(spec_id), std::move(path), {1}, {row});
}

TEST(DeleteScope, KeysReachOnlyOlderFilesAndPositionsAlsoTheirOwnCommit) {
  const MemoryTable table("id long");
  table.append("old", {{1}});
  const DataFile same = data_file(*table.metadata(), "same", {{1}});
  table.add({same, by_id(table, 0, "keys", {1}), position_deletes("positions", {same})});
  table.append("young", {{1}});
  EXPECT_EQ(table.plan(), "old(keys) same(positions) young");
}

TEST(DeleteScope, IsOnePartitionOfOneSpecUnlessTheSpecHasNone) {
  const MemoryTable table("id long, part int");
  table.append("plain", {{1, 1}});
  table.repartition("part");
  table.append("p1", {{1, 1}});
  table.append("p2", {{1, 2}});
  table.repartition("truncate(1, part)");
  table.append("t1", {{1, 1}});
  table.add({by_id(table, 1, "local", {1, 1}), by_id(table, 0, "global", {1, 1})});
  EXPECT_EQ(table.plan(), "p1(global,local) p2(global) plain(global) t1(global)");
  EXPECT_EQ(table.plan("part = 2"), "p2(global)");
}

TEST(DeleteScope, LeavesOutKeysThatAFileCannotHold) {
  const MemoryTable table("id long");
  table.append("low", {{1}, {5}});
  table.append("nulls", {{7}, {Value()}});
  table.add({by_id(table, 0, "three", {3}),
             equality_deletes(*table.metadata(), {}, "nine", {1}, {{9}, {Value()}})});
  EXPECT_EQ(table.plan(), "low(three) nulls(nine)");
}

TEST(DeleteScope, AVectorStandsInForPositionDeleteFiles) {
  const MemoryTable table("id long");
  const DataFile a = table.append("a", {{1}});
  const DataFile b = table.append("b", {{1}});
  table.append("c", {{1}});
  table.add({position_deletes("shared", {a, b})});
  table.update({update::UpgradeFormatVersion{3}});
  table.add({deletion_vector("vector", 4, a)});
  EXPECT_EQ(table.plan(), "a(vector) b(shared) c");
  table.add({deletion_vector("another", 4, a)});
  EXPECT_ERROR(kCorrupt, "more than one deletion vector", table.plan());
}

}  // namespace
}  // namespace nunatak::test
