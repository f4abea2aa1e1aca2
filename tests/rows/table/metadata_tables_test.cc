// The interop suite compares every metadata table with Spark's. These need no peer.
#include "lake/lake.h"
#include "rows/table/impl.h"

namespace nunatak::test {
namespace {

std::string inspect(const Lake& lake, std::string_view name, std::vector<std::string> columns,
                    std::string_view filter = "true") {
  return show(lake.table().inspect(name, {std::move(columns), Expression::parse(filter)}));
}

TEST(MetadataTables, CountTheRightRows) {
  const std::map<std::string, int64_t> expected{
      {"history", 4},      {"snapshots", 4},        {"refs", 1},       {"metadata_log_entries", 5},
      {"manifests", 3},    {"all_manifests", 8},    {"entries", 4},    {"all_entries", 6},
      {"files", 3},        {"all_files", 5},        {"data_files", 2}, {"all_data_files", 4},
      {"delete_files", 1}, {"all_delete_files", 1}, {"partitions", 2}, {"position_deletes", 2}};
  for (const int version : {2, 3}) {
    const Lake lake("id long, part string", "part", write_mode(version, "merge-on-read"));
    for (const auto& [name, rows] : expected) {
      EXPECT_EQ(read(lake.table().inspect(name)).size(), name == "metadata_log_entries" ? 1 : 0)
          << name;
    }
    lake.append({{1, "a"}, {2, "a"}, {3, "a"}, {4, "b"}});
    lake.append({{5, "c"}});
    lake.delete_where("part = 'b'");
    lake.delete_where("id < 3");
    for (const auto& [name, rows] : expected) {
      EXPECT_TRUE(is_metadata_table(name));
      EXPECT_EQ(read(lake.table().inspect(name)).size(), rows) << name;
    }
    EXPECT_EQ(inspect(lake, "position_deletes", {"pos", "partition"}),
              R"(0,{"part":"a"} 1,{"part":"a"})");
  }
}

TEST(MetadataTables, ShowPartitionsOfEverySpec) {
  const Lake lake("id long, part string");
  lake.append({{1, "a"}});
  lake.change([](Transaction& tx) { tx.set_partitioning("part"); });
  lake.append({{2, "a"}, {3, kNull}, {4, kNull}});
  EXPECT_EQ(inspect(lake, "partitions", {"spec_id", "partition", "record_count"}),
            R"(0,{"part":null},1 1,{"part":"a"},1 1,{"part":null},2)");
  EXPECT_EQ(inspect(lake, "files", {"record_count"}, "readable_metrics.id.upper_bound = 4"), "2");
}

TEST(MetadataTables, ShowTheRowsThatAPositionDeleteFileHolds) {
  const Lake lake("id long");
  lake.append({{7}});
  const Fields fields{{2147483546, "file_path", TypeId::kString, true},
                      {2147483545, "pos", TypeId::kLong, true},
                      {2147483544, "row", Type::struct_of(lake.table().schema().fields), true}};
  DataFile deletes = lake.write_file(fields, {{lake.files().at(0).path, 0, Value(Row{7})}});
  deletes.content = Content::kPositionDeletes;
  lake.commit({.added = {deletes}});
  EXPECT_EQ(inspect(lake, "position_deletes", {"row", "delete_file_path"}),
            R"({"id":7},)" + deletes.path);
}

TEST(MetadataTables, TravelInTimeAndSuggestNames) {
  const Lake lake("id long");
  const int64_t first = lake.append({{1}}).current_snapshot()->id;
  const Table table = lake.append({{2}});
  EXPECT_EQ(table.inspect("FILES", {.snapshot_id = first}).count(), 1);
  EXPECT_EQ(table.inspect("all_files", {.limit = 1}).count(), 1);
  EXPECT_TRUE(fails(kNotFound, "did you mean 'snapshots'", [&] { table.inspect("snapshot"); }));
}

}  // namespace
}  // namespace nunatak::test
