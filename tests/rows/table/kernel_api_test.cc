// The kernel's API, on tables whose rows the rest of the library writes and reads.
#include "lake/lake.h"
#include "nunatak/kernel.h"

namespace nunatak::test {
namespace {

std::vector<kernel::ScanTask> tasks_of(const Table& table, std::string_view filter = "true") {
  std::vector<kernel::ScanTask> tasks;
  kernel::plan(table, {.filter = Expression::parse(filter)},
               [&](kernel::ScanTask task) { tasks.push_back(std::move(task)); });
  return tasks;
}

DataFile file_of(const Lake& lake, const Records& rows) {
  return lake.write_file(lake.table().schema().fields, rows);
}

TEST(KernelApi, ATaskHasItsDeletesItsResidualAndItsSplits) {
  Properties properties = write_mode(3, "merge-on-read");
  properties["write.parquet.row-group-limit"] = "4";
  const Lake lake("id long", "", properties);
  lake.append(numbered(8));
  lake.append({{100}});
  const Table table = lake.delete_where("id IN (1, 6)");

  const auto tasks = tasks_of(table, "id > 2 AND id < 50");
  ASSERT_EQ(tasks.size(), 1);
  const kernel::ScanTask& task = tasks[0];
  EXPECT_EQ(task.sequence_number(), 1);
  ASSERT_EQ(task.deletes().size(), 1);
  EXPECT_EQ(kernel::deleted_positions(table, *task.deletes()[0]), (std::vector<int64_t>{1, 6}));
  ASSERT_TRUE(task.residual().condition);
  EXPECT_FALSE(task.residual().condition->holds_for(2));
  EXPECT_TRUE(task.residual().condition->holds_for(3));
  ASSERT_EQ(task.splits().size(), 2);
  EXPECT_EQ(task.splits()[1].offset + task.splits()[1].length, task.file().size_bytes);
}

TEST(KernelApi, AnAppendLandsOnWhatOthersCommitted) {
  const Lake lake("id long");
  const Table stale = lake.table();
  lake.append({{1}});
  kernel::commit(stale, {.added = {file_of(lake, {{2}})}});
  EXPECT_EQ(lake.rows(), "1 2");
}

TEST(KernelApi, ARewriteConflictsWithADeleteOfItsRows) {
  for (const bool is_compaction : {false, true}) {
    const Lake lake("id long", "", write_mode(2, "merge-on-read"));
    const Table read = lake.append({{1}, {2}});
    const kernel::Change change{.added = {file_of(lake, {{1}, {2}})},
                                .removed = tasks_of(read),
                                .is_compaction = is_compaction};
    lake.delete_where("id = 1");
    EXPECT_ERROR(kConflict, "", kernel::commit(read, change));
    EXPECT_EQ(lake.rows(), "2");
    EXPECT_FALSE(lake.bytes_of_file(change.added[0].path).empty());
  }
}

TEST(KernelApi, OnlyACompactionIgnoresNewRows) {
  const Lake lake("id long");
  const Table read = lake.append({{1}});
  kernel::Change change{.added = {file_of(lake, {{1}})}, .removed = tasks_of(read)};
  lake.append({{2}});
  EXPECT_ERROR(kConflict, "", kernel::commit(read, change));
  change.is_compaction = true;
  EXPECT_EQ(kernel::commit(read, change).current_snapshot()->operation, "replace");
  EXPECT_EQ(lake.rows(), "1 2");
}

TEST(KernelApi, ANewVectorTakesThePlaceOfTheOld) {
  const Lake lake("id long", "", write_mode(3, "merge-on-read"));
  lake.append(numbered(4));
  const int64_t first = lake.delete_where("id = 0").current_snapshot()->id;
  const DataFile both = *tasks_of(lake.delete_where("id = 1"))[0].deletes()[0];
  const Table read = lake.change([&](Transaction& tx) { tx.rollback_to_snapshot(first); });

  EXPECT_ERROR(kInvalidArgument, "deleted_from", kernel::commit(read, {.added = {both}}));
  const Table next = kernel::commit(read, {.added = {both}, .deleted_from = tasks_of(read)});
  EXPECT_EQ(tasks_of(next)[0].deletes().size(), 1);
  EXPECT_EQ(lake.rows(), "2 3");
}

TEST(KernelApi, APlanThatFoundNothingIsGuardedToo) {
  const Lake lake("id long");
  const Table read = lake.append({{1}});
  lake.append({{10}});
  const auto insert = [&](int id) {
    kernel::commit(read, {.added = {file_of(lake, {{id}})}, .filter = col("id") == id});
  };
  EXPECT_ERROR(kConflict, "", insert(10));
  insert(11);
  EXPECT_EQ(lake.rows(), "1 10 11");
}

TEST(KernelApi, AChangeThatWouldReviveOrLoseRowsIsRefused) {
  const Lake lake("id long, p int", "p", write_mode(3, "merge-on-read"));
  const Table old = lake.append({{1, 1}, {2, 1}, {3, 1}});
  DataFile vector = *tasks_of(lake.delete_where("id = 1"))[0].deletes()[0];
  const Table now = lake.delete_where("id = 2");
  const auto refuses = [&](const char* words, const kernel::Change& change) {
    return fails(kInvalidArgument, words, [&] { kernel::commit(now, change); });
  };
  EXPECT_TRUE(refuses("very version", {.removed = tasks_of(old)}));
  EXPECT_TRUE(refuses("as many rows", {.removed = tasks_of(now), .is_compaction = true}));
  EXPECT_TRUE(refuses("lacks positions", {.added = {vector}, .deleted_from = tasks_of(now)}));
  vector.partition = {7};
  EXPECT_TRUE(refuses("its partition", {.added = {vector}, .deleted_from = tasks_of(now)}));
  EXPECT_EQ(lake.rows(), "3,1");
}

TEST(KernelApi, AWrongDescriptionIsRefused) {
  const Lake lake("id long", "bucket(4, id)");
  const Table table = lake.table();
  DataFile file = file_of(lake, {{7}});
  const auto commit = [&] { kernel::commit(table, {.added = {file}}); };
  file.partition.clear();
  EXPECT_ERROR(kInvalidArgument, "each field of its partition", commit());
  file.partition = {"3"};
  EXPECT_ERROR(kInvalidArgument, "not of type int", commit());
  file.partition = {int64_t{1} << 40};
  EXPECT_ERROR(kInvalidArgument, "not of type int", commit());
  EXPECT_ERROR(kInvalidArgument, "type", kernel::encode_bound(TypeId::kInt, int64_t{1} << 40));
  file.partition = {kernel::partition_value(table.spec().fields[0].transform, TypeId::kLong, 7)};
  file.size_bytes += 1;
  EXPECT_ERROR(kInvalidArgument, "size", commit());
  file.size_bytes -= 1;
  const std::string bound = kernel::encode_bound(TypeId::kLong, 7);
  for (const ColumnMetrics& wrong : std::vector<ColumnMetrics>{
           {.field_id = 77},
           {.field_id = 1, .values = 1, .nulls = 5},
           {.field_id = 1, .lower = "10"},
           {.field_id = 1, .lower = bound, .upper = kernel::encode_bound(TypeId::kLong, 6)}}) {
    file.metrics = {wrong};
    EXPECT_ERROR(kInvalidArgument, str("field {}", wrong.field_id), commit());
  }
  file.metrics = {{.field_id = 1, .lower = bound, .upper = bound}};
  EXPECT_ERROR(kInvalidArgument, "twice", kernel::commit(table, {.added = {file, file}}));
  EXPECT_ERROR(kInvalidArgument, "absolute", kernel::commit(table, {.added = {{.path = "a"}}}));
  commit();
  EXPECT_EQ(lake.rows("id = 7"), "7");
  EXPECT_TRUE(tasks_of(lake.table(), "id > 7").empty());
}

}  // namespace
}  // namespace nunatak::test
