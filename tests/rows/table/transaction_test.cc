// Transactions, refs and time travel, one promise at a time.
#include "lake/lake.h"
#include "rows/arrow/arrow_types.h"
#include "rows/arrow/cells.h"

namespace nunatak::test {
namespace {

TEST(Transaction, IsSeenOnlyByItselfAndLeavesNothingIfDropped) {
  const Lake lake("id long");
  const Table before = lake.append({{1}});
  const auto paths = lake.stored_paths();
  {
    Transaction tx = before.begin();
    tx.append(lake.stream({{2}, {3}}));
    tx.delete_where(col("id") == 2);
    EXPECT_EQ(show(tx.table().scan()), "1 3");
    EXPECT_EQ(lake.rows(), "1");
  }
  EXPECT_EQ(lake.stored_paths(), paths);
}

TEST(Transaction, GoesOnAfterAChangeFails) {
  const Lake lake("id long", "id");
  const auto paths = lake.stored_paths();
  Transaction tx = lake.table().begin();
  const auto schema = to_arrow(lake.table().schema().fields);
  const auto breaks = [schema, calls = 0]() mutable {
    if (++calls == 3) fail(kIo, "the source broke");
    return make_batch(schema, {{calls}});
  };
  EXPECT_TRUE(
      fails(kIo, "the source broke", [&] { tx.overwrite({}, export_stream({schema, breaks})); }));
  EXPECT_EQ(lake.stored_paths(), paths);
  tx.append(lake.stream({{9}}));
  EXPECT_EQ(show(tx.commit().scan()), "9");
  EXPECT_TRUE(fails(kInvalidArgument, "", [&] { tx.commit(); }));
}

TEST(Transaction, StopsWhenInterrupted) {
  const Lake lake("id long");
  lake.append({{1}, {2}});
  const auto paths = lake.stored_paths();
  lake.runtime->interrupted = [] { return true; };
  EXPECT_TRUE(fails(kCancelled, "", [&] { lake.append({{3}}); }));
  EXPECT_TRUE(fails(kCancelled, "", [&] { lake.rows(); }));
  EXPECT_EQ(lake.stored_paths(), paths);
}

TEST(Transaction, RecordsWhoWroteASnapshot) {
  const Lake lake("id long");
  const Table table = lake.change(
      [&](Transaction& tx) { tx.append(lake.stream({{1}}), {.summary = {{"job", "nightly"}}}); });
  const Properties summary = table.current_snapshot()->summary;
  EXPECT_EQ(summary.at("job"), "nightly");
  EXPECT_EQ(summary.at("engine-name"), "nunatak");
  EXPECT_EQ(summary.at("total-records"), "1");
}

TEST(Delete, ReadsNoFileThatItsMetricsSettle) {
  const Lake lake("id long");
  lake.append({{1}, {2}});
  lake.append({{3}, {4}});
  const std::vector<DataFile> files = lake.files();
  EXPECT_EQ(lake.delete_where("id < 3").current_snapshot()->operation, "delete");
  for (const DataFile& file : files) EXPECT_EQ(lake.times_opened(file.path), 0);
  EXPECT_EQ(lake.rows(), "3 4");
}

TEST(Delete, KeepsOneVectorForAFileAndFoldsOlderDeletesIntoIt) {
  const Lake lake("id long", "", write_mode(2, "merge-on-read"));
  lake.append(numbered(6));
  const std::string path = lake.files().at(0).path;
  lake.delete_where("id = 1");
  EXPECT_FALSE(lake.files(Content::kPositionDeletes).at(0).is_deletion_vector());
  lake.change([](Transaction& tx) { tx.set_properties({{"format-version", "3"}}); });
  lake.delete_where("id = 2");
  lake.delete_where("id = 4");

  const std::vector<DataFile> deletes = lake.files(Content::kPositionDeletes);
  ASSERT_EQ(deletes.size(), 1);
  EXPECT_TRUE(deletes[0].is_deletion_vector());
  EXPECT_EQ(deletes[0].record_count, 3);
  EXPECT_EQ(lake.files().at(0).path, path);
  EXPECT_EQ(lake.rows(), "0 3 5");
}

TEST(Upsert, RewritesOnlyFilesWithAMatch) {
  const Lake lake("id long not null, v int");
  lake.evolve({SetIdentifierFields{{"id"}}});
  lake.append({{1, 0}, {9, 0}});
  lake.append({{4, 0}, {5, 0}});
  lake.append({{20, 0}});
  const auto file_of = [&](int id) { return show(lake.scan(str("id = {}", id), {"_file"})); };
  const std::string spanning = file_of(1);
  const std::string distant = file_of(20);
  const int opened = lake.times_opened(distant);
  lake.change([&](Transaction& tx) { tx.upsert(lake.stream({{5, 1}, {6, 1}})); });

  EXPECT_EQ(lake.times_opened(distant), opened);
  EXPECT_EQ(file_of(1), spanning);
  EXPECT_EQ(lake.rows(), "1,0 20,0 4,0 5,1 6,1 9,0");
}

TEST(Upsert, MatchesNullKeysAndRefusesAKeyThatEitherSideHasTwice) {
  for (const std::string mode : {"copy-on-write", "merge-on-read"}) {
    const Lake lake("a int, b string, v int", "", write_mode(3, mode));
    lake.append({{1, kNull, 0}, {1, "", 0}, {kNull, kNull, 0}, {2, "x", 0}, {2, "x", 0}});
    const auto upsert = [&](const Records& rows, const std::vector<std::string>& key) {
      lake.change([&](Transaction& tx) { tx.upsert(lake.stream(rows), key); });
    };
    upsert({{1, kNull, 1}}, {"a", "b"});
    EXPECT_TRUE(fails(kInvalidArgument, "more than one row with the key a = '2'",
                      [&] { upsert({{2, "x", 1}}, {"a", "b"}); }));
    EXPECT_EQ(lake.rows(), "1,,0 1,null,1 2,x,0 2,x,0 null,null,0");
    EXPECT_TRUE(
        fails(kInvalidArgument, "77", [&] { upsert({{77, "p", 1}, {77, "q", 2}}, {"a"}); }));
    EXPECT_TRUE(fails(kInvalidArgument, "key", [&] { upsert({{1, "p", 1}}, {}); }));
  }
}

TEST(Changes, OfOneTableCanBeAppliedToAnother) {
  const Lake source("id long, v int");
  source.append({{1, 0}, {2, 0}, {3, 0}});
  source.change([](Transaction& tx) { tx.update(col("id") == 2, {{"v", 1}}); });
  source.delete_where("id = 3");
  const Lake copy("id long, v int", "v");
  copy.change([&](Transaction& tx) {
    tx.apply_changes(source.table().changes({.key = {"id"}}).read(), {"id"});
  });
  EXPECT_EQ(copy.rows(), "1,0 2,1");
}

TEST(Refs, BranchesTakeTheCurrentSchemaAndOtherSnapshotsTheirOwn) {
  const Lake lake("id long");
  const Snapshot first = lake.append({{1}}).current_snapshot().value();
  const Table table = lake.change([&](Transaction& tx) {
    tx.create_tag("tag");
    tx.create_branch("branch");
    tx.update_schema({AddColumn{"v", TypeId::kInt}});
    tx.append(stream_of(tx.table().schema().fields, {{2, 2}}));
  });
  EXPECT_EQ(show(table.scan({.ref = "branch"})), "1,null");
  EXPECT_EQ(show(table.scan({.ref = "tag"})), "1");
  EXPECT_EQ(show(table.scan({.snapshot_id = first.id})), "1");
  EXPECT_EQ(show(table.scan({.as_of_ms = first.timestamp_ms})), "1");
  EXPECT_TRUE(fails(kNotFound, "", [&] { table.scan({.as_of_ms = first.timestamp_ms - 1}); }));
  EXPECT_TRUE(fails(kNotFound, "twig", [&] { table.scan({.ref = "twig"}); }));
}

TEST(Refs, WorkOnABranchReachesMainOnlyWhenAsked) {
  const Lake lake("id long");
  const int64_t first = lake.append({{1}, {2}}).current_snapshot()->id;
  lake.change([&](Transaction& tx) {
    tx.append(lake.stream({{3}}), {.branch = "work"});
    tx.delete_where(col("id") == 1, {.branch = "work"});
    tx.append(lake.stream({{4}}), {.wap_id = "audit"});
  });
  EXPECT_EQ(lake.rows(), "1 2");
  lake.change([](Transaction& tx) { tx.fast_forward("main", "work"); });
  EXPECT_EQ(lake.rows(), "2 3");
  const auto publish = [](Transaction& tx) { tx.publish("audit"); };
  lake.change(publish);
  EXPECT_EQ(lake.rows(), "2 3 4");
  EXPECT_THROW(lake.change(publish), Error);
  lake.change([&](Transaction& tx) { tx.rollback_to_snapshot(first); });
  EXPECT_EQ(lake.rows(), "1 2");
}

TEST(Paths, AMovedTableIsReadFromItsNewFolder) {
  const Lake lake("id long", "", write_mode(2, "merge-on-read"));
  lake.append(numbered(3));
  const std::string location = lake.delete_where("id = 1").location();
  for (const std::string& path : lake.stored_paths()) {
    lake.bare_io->write_file("/copy" + path.substr(location.size()), lake.bytes_of_file(path));
    lake.bare_io->remove(path);
  }
  const Table moved = lake.observer().open_path("/copy", true);
  EXPECT_EQ(show(moved.scan()), "0 2");
  EXPECT_THROW(moved.begin().truncate(), Error);
  EXPECT_TRUE(fails(kNotFound, location, [&] { read(lake.observer().open_path("/copy").scan()); }));
}

TEST(Upsert, OfTooManyKeysToListStillFindsThemAll) {
  const Lake lake("id long, v int");
  for (const Value& id : Row{kNull, -1, 0, 49'999, 50'000}) lake.append({{id, 0}});
  Records rows = numbered(50'000, [](int64_t) { return Row{1}; });
  rows.push_back({kNull, 1});
  lake.change(
      [&](Transaction& tx) { EXPECT_EQ(tx.upsert(lake.stream(rows), {"id"}).rows_deleted, 3); });
  EXPECT_EQ(lake.rows("v = 0"), "-1,0 50000,0");
}

TEST(Scan, MayFilterOnMetadataColumnsAndStillStopAtItsLimit) {
  const Lake lake("id long", "", write_mode(3, "merge-on-read"));
  lake.append(numbered(3));
  lake.append({{7}, {8}});
  lake.delete_where("id = 0");
  EXPECT_EQ(lake.rows("_pos = 1 OR id = 2"), "1 2 8");
  EXPECT_EQ(lake.rows("NOT (_row_id < 4 AND id > 1)"), "1 8");
  EXPECT_EQ(show(lake.table().scan({.filter = col("_pos") == 0, .limit = 1})), "7");
  EXPECT_EQ(show(lake.table().scan({.limit = 3})), "1 2 7");
}

}  // namespace
}  // namespace nunatak::test
