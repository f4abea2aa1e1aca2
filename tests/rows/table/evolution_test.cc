// Deletes and writes keep their meaning while the table's definition changes around them.
#include "kernel/types/reserved_fields.h"
#include "lake/lake.h"

namespace nunatak::test {
namespace {

using enum TypeId;

TEST(Evolution, KeysStillDeleteAfterPromotion) {
  for (const std::string& format : kFormats) {
    const Lake lake("n int, d decimal(5, 2), born date, label string", "bucket(2, n)",
                    write_mode(3, "merge-on-read", format));
    lake.append(
        {{-1, Int128{-5}, -1, "first"}, {2, Int128{7}, 9, "second"}, {3, kNull, 9, "kept"}});
    lake.delete_keys({"n", "d", "born"}, {{-1, Int128{-5}, -1}});
    lake.evolve({WidenColumn{"n", kLong}, WidenColumn{"d", Type::decimal(30, 2)},
                 WidenColumn{"born", kTimestamp}, RenameColumn{"n", "id"}});
    lake.delete_keys({"born", "id", "d"}, {{value_of("timestamp", "1970-01-10"), 2, Int128{7}}});
    EXPECT_EQ(show(lake.scan("true", {"label"})), "kept") << format;
  }
}

TEST(Evolution, ADroppedKeyIsNotANewColumnOfItsName) {
  for (const std::string& format : kFormats) {
    SCOPED_TRACE(format);
    const Lake lake("id int, s struct<k: int, v: string>", "",
                    write_mode(2, "copy-on-write", format));
    lake.append(
        {{1, Value(Row{1, "a"})}, {2, Value(Row{2, "b"})}, {3, kNull}, {4, Value(Row{4, "d"})}});
    lake.change([](Transaction& tx) {
      const Fields fields{tx.table().schema().fields[1], reserved::change_type()};
      tx.apply_changes(stream_of(fields, {{Value(Row{1, kNull}), "DELETE"}, {kNull, "DELETE"}}),
                       {"s.k"}, {}, {.equality_deletes = true});
    });
    lake.evolve({DropColumn{"s.k"}, AddColumn{"k", kInt, "s"}});
    EXPECT_EQ(lake.rows(), R"(2,{"v":"b","k":null} 4,{"v":"d","k":null})");
    lake.evolve({DropColumn{"s"}});
    EXPECT_EQ(lake.rows(), "2 4");
    lake.delete_where("id = 4");
    EXPECT_EQ(lake.rows(), "2");
  }
}

TEST(Evolution, AKeyMatchesTheDefaultOfRowsThatAreOlderThanItsColumn) {
  const Lake lake("id int", "", {{"format-version", "3"}});
  lake.append({{1}});
  lake.evolve({AddColumn{.name = "k", .type = kInt, .default_value = 7}});
  lake.append({{2, kNull}, {3, 8}});
  lake.delete_keys({"k"}, {{7}});
  EXPECT_EQ(lake.rows(), "2,null 3,8");
  lake.evolve({DropColumn{"k"}});
  EXPECT_EQ(lake.rows(), "2 3");
}

TEST(Evolution, FilesPartitionedByADroppedColumnCanBeChanged) {
  for (const int version : {2, 3}) {
    for (const std::string mode : {"copy-on-write", "merge-on-read"}) {
      SCOPED_TRACE(str("v{} {}", version, mode));
      const Lake lake("id long, old string", "old", write_mode(version, mode));
      lake.append({{1, "a"}, {2, "a"}, {3, "a"}, {4, "b"}, {5, kNull}});
      const int64_t first = lake.delete_where("id = 1").current_snapshot()->id;
      lake.change([](Transaction& tx) {
        tx.set_partitioning("bucket(2, id)");
        tx.update_schema({DropColumn{"old"}, AddColumn{"old", kInt}});
        tx.set_properties({{"commit.manifest.min-count-to-merge", "2"}});
      });
      lake.change([&](Transaction& tx) { tx.upsert(lake.stream({{2, 20}}), {"id"}); });
      lake.delete_where("id = 4");
      EXPECT_EQ(lake.rows(), "2,20 3,null 5,null");
      EXPECT_EQ(lake.rows("old IS NULL"), "3,null 5,null");
      EXPECT_EQ(show(lake.table().scan({.filter = col("old") == "a", .snapshot_id = first})),
                "2,a 3,a");
    }
  }
}

TEST(Evolution, APromotedPartitionIsStillTheSamePartition) {
  const Lake lake("id int, n int, f float", "n, f", write_mode(2, "merge-on-read"));
  lake.append({{1, -1, 0.5}, {2, -1, NAN}, {3, -1, -0.0}, {4, -1, 0.0}});
  lake.evolve({WidenColumn{"n", kLong}, WidenColumn{"f", kDouble}});
  lake.change([&](Transaction& tx) {
    tx.overwrite_partitions(lake.stream({{5, -1, 0.5}, {6, -1, NAN}, {7, -1, 0.0}}));
  });
  EXPECT_EQ(show(lake.scan("true", {"id"})), "3 5 6 7");
}

TEST(Evolution, AReplacedTableDoesNotInheritOldDeletes) {
  const Lake lake("id long, v int");
  lake.append({{1, 0}, {2, 0}});
  const int64_t old = lake.delete_keys({"id"}, {{1}}).current_snapshot()->id;
  Transaction tx =
      lake.catalog.begin_create_or_replace("db.t", {Schema::parse("v string, id long")});
  tx.append(stream_of(tx.table().schema().fields, {{"new", 1}}));
  const Table replaced = tx.commit();
  EXPECT_EQ(show(replaced.scan()), "new,1");
  EXPECT_EQ(show(replaced.scan({.snapshot_id = old})), "2,0");
}

}  // namespace
}  // namespace nunatak::test
