// Commits that touch the same files, but other rows, both land.

#include "kernel/commit/turn.h"
#include "lake/lake.h"
#include "nunatak/maintenance.h"
#include "rows/maintenance/upkeep.h"
#include "support/races.h"
#include "support/scratch_folder.h"

namespace nunatak::test {
namespace {

constexpr std::string_view kSchema = "id long, v int";

struct Busy : Lake {
  explicit Busy(int version, const std::string& mode = "merge-on-read")
      : Lake(kSchema, "", write_mode(version, mode)) {
    for (int64_t first = 0; first < 6; first += 2) append({{first, 0}, {first + 1, 0}});
  }

  RewriteResult compact() const {
    return rewrite_data_files(table(), {.options = {{"rewrite-all", "true"}}});
  }
  void set(int id, int value) const {
    change([&](Transaction& tx) { tx.update(col("id") == id, {{"v", value}}); });
  }
  int64_t append_to(const std::string& branch, int id) const {
    const auto add = [&](Transaction& tx) { tx.append(stream({{id, 0}}), {.branch = branch}); };
    return change(add).refs().at(branch).snapshot_id;
  }
  void publish(const std::string& branch) const {
    change([&](Transaction& tx) { tx.publish_branch(branch); });
  }
  std::string changes_since(int64_t snapshot_id) const {
    return show(table().changes(
        {{.columns = {"id", "v", "_change_type"}, .since_snapshot_id = snapshot_id}}));
  }
};

class Resolving : public testing::TestWithParam<int> {};
INSTANTIATE_TEST_SUITE_P(Versions, Resolving, testing::Values(2, 3));

TEST_P(Resolving, ChangesOfOtherRowsInOneFileAreMerged) {
  const Busy lake(GetParam());
  Transaction tx = lake.table().begin();
  tx.update(col("id") == 0, {{"v", 1}});
  tx.delete_where(col("id") == 2);
  lake.set(1, 2);
  lake.set(3, 3);
  tx.commit();
  EXPECT_EQ(lake.rows(), "0,1 1,2 3,3 4,0 5,0");
}

TEST_P(Resolving, AWriterFollowsItsRowsThroughCompactions) {
  const Busy lake(GetParam());
  Transaction tx = lake.table().begin();
  tx.update(col("id") == 2, {{"v", 1}});
  tx.delete_where(col("id") == 5);
  lake.compact();
  lake.delete_where("id = 3");
  lake.compact();
  tx.commit();
  EXPECT_EQ(lake.rows(), "0,0 1,0 2,1 4,0");
  if (GetParam() == 3) EXPECT_EQ(show(lake.scan("id = 2", {"_row_id"})), "2");
}

TEST_P(Resolving, ARowThatChangedOnTheWayIsAConflict) {
  for (const bool compacts_first : {false, true}) {
    const Busy lake(GetParam());
    Transaction tx = lake.table().begin();
    tx.update(col("id") == 2, {{"v", 1}}, {.isolation = Isolation::kSnapshot});
    if (compacts_first) lake.compact();
    lake.set(2, 7);
    lake.compact();
    EXPECT_ERROR(kConflict, "conflict", tx.commit());
    EXPECT_EQ(lake.rows("id = 2"), "2,7");
  }
}

TEST_P(Resolving, ACompactionCarriesDeletesOver) {
  const Busy lake(GetParam());
  lake.append({{1, 0}, {9, 0}});
  lake.delete_where("id = 0");
  before_next(*lake.faults, "swap", [&] {
    lake.delete_where("id = 1");
    before_next(*lake.faults, "swap", [&] { lake.set(4, 4); });
  });
  EXPECT_EQ(lake.compact().removed_data_files, 4);
  EXPECT_EQ(lake.rows(), "2,0 3,0 4,4 5,0 9,0");
  EXPECT_EQ(lake.files().size(), 2);
  EXPECT_EQ(lake.files(Content::kPositionDeletes).size(), 1);
  if (GetParam() == 3) EXPECT_EQ(show(lake.scan("id = 5", {"_row_id"})), "5");
}

TEST_P(Resolving, AHotFileDropsOutOfItsGroup) {
  const Busy lake(GetParam(), "copy-on-write");
  before_next(*lake.faults, "swap", [&] { lake.set(0, 1); });
  EXPECT_EQ(lake.compact().removed_data_files, 2);
  EXPECT_EQ(lake.rows(), "0,1 1,0 2,0 3,0 4,0 5,0");
}

TEST_P(Resolving, RowsThatWereOnlyCopiedAreNotNew) {
  const Lake lake(kSchema, "", write_mode(GetParam(), "copy-on-write"));
  lake.append({{0, 0}, {9, 0}});
  Transaction tx = lake.table().begin();
  tx.upsert(lake.stream({{5, 5}}), {"id"});
  lake.change([](Transaction& other) { other.update(col("id") == 0, {{"v", 1}}); });
  tx.commit();
  EXPECT_EQ(lake.rows(), "0,1 5,5 9,0");
}

TEST_P(Resolving, ABranchIsPublishedAfterMainHasMoved) {
  for (const std::string mode : {"copy-on-write", "merge-on-read"}) {
    const Busy lake(GetParam(), mode);
    lake.change([&](Transaction& tx) { tx.update(col("id") == 0, {{"v", 1}}, {.branch = "b"}); });
    lake.change([&](Transaction& tx) { tx.delete_where(col("id") == 2, {.branch = "b"}); });
    lake.change([&](Transaction& tx) { tx.append(lake.stream({{7, 7}}), {.branch = "b"}); });
    lake.set(1, 2);
    lake.compact();
    for (int time = 0; time < 2; ++time) {
      lake.change([](Transaction& tx) { tx.publish_branch("b"); });
      EXPECT_EQ(lake.rows(), "0,1 1,2 3,0 4,0 5,0 7,7") << mode;
    }
    EXPECT_EQ(show(lake.table().scan({.ref = "b"})), lake.rows());
    if (GetParam() == 3) EXPECT_EQ(show(lake.scan("id = 0", {"_row_id"})), "0");

    lake.change([&](Transaction& tx) { tx.update(col("id") == 4, {{"v", 1}}, {.branch = "b"}); });
    lake.set(4, 2);
    EXPECT_ERROR(kConflict, "id = '4'",
                 lake.change([](Transaction& tx) { tx.publish_branch("b"); }));
    EXPECT_EQ(lake.rows("id = 4"), "4,2");
  }
}

TEST_P(Resolving, BothSidesMayNotAddOneKey) {
  const Lake lake("id long not null, v int", "", write_mode(GetParam(), "merge-on-read"));
  lake.evolve({SetIdentifierFields{{"id"}}});
  lake.append({{0, 0}});
  lake.change([&](Transaction& tx) { tx.append(lake.stream({{7, 1}}), {.branch = "b"}); });
  lake.append({{7, 2}});
  EXPECT_ERROR(kConflict, "id = '7'", lake.change([](Transaction& tx) { tx.publish_branch("b"); }));
}

TEST_P(Resolving, NothingOfABranchIsPublishedTwice) {
  for (const bool picks_first : {false, true}) {
    const Busy lake(GetParam());
    const int64_t shared = lake.append_to("b", 7);
    lake.change([&](Transaction& tx) { tx.create_branch("c", {.snapshot_id = shared}); });
    lake.append_to("b", 8);
    lake.append_to("c", 9);
    lake.append({{10, 0}});
    const auto pick = [&] { lake.change([&](Transaction& tx) { tx.cherry_pick(shared); }); };
    if (picks_first) pick();
    Transaction racing = lake.table().begin();
    racing.publish_branch("c");
    lake.publish("b");
    if (!picks_first) EXPECT_ERROR(kConflict, "already published", racing.commit());
    EXPECT_ERROR(kConflict, "already published", pick());
    lake.publish("c");
    EXPECT_EQ(lake.rows("id > 6"), "10,0 7,0 8,0 9,0");
  }
}

TEST_P(Resolving, PublishingBringsBackNothingThatWasRolledBack) {
  const Busy lake(GetParam());
  const int64_t good = lake.table().current_snapshot().value().id;
  lake.append({{666, 0}});
  const int64_t wanted = lake.append_to("b", 7);
  lake.change([&](Transaction& tx) { tx.rollback_to_snapshot(good); });
  EXPECT_ERROR(kInvalidArgument, "gone back from", lake.publish("b"));
  lake.change([&](Transaction& tx) { tx.cherry_pick(wanted); });
  EXPECT_EQ(lake.rows("id > 6"), "7,0");
}

TEST_P(Resolving, AStagedUpdateIsPublishedOnce) {
  const Busy lake(GetParam());
  lake.change([](Transaction& tx) { tx.update(col("id") == 0, {{"v", 1}}, {.wap_id = "w"}); });
  lake.delete_where("id = 1");
  lake.change([](Transaction& tx) { tx.publish("w"); });
  EXPECT_EQ(lake.rows("id < 2"), "0,1");
  EXPECT_ERROR(kConflict, "already published",
               lake.change([](Transaction& tx) { tx.publish("w"); }));
}

TEST_P(Resolving, AChangelogUndoesWhatWasRolledBack) {
  const Busy lake(GetParam());
  const int64_t good = lake.table().current_snapshot().value().id;
  lake.set(0, 1);
  const int64_t seen = lake.append({{7, 7}}).current_snapshot().value().id;
  lake.change([&](Transaction& tx) { tx.rollback_to_snapshot(good); });
  EXPECT_EQ(lake.changes_since(seen), "0,0,INSERT 0,1,DELETE 7,7,DELETE");
  lake.append({{8, 8}});
  EXPECT_EQ(lake.changes_since(seen), "0,0,INSERT 0,1,DELETE 7,7,DELETE 8,8,INSERT");
}

TEST(PositionDeletes, RowsThatAreAlikeAreNotGuessedAt) {
  const Busy lake(2);
  lake.append({{9, 9}, {9, 9}});
  Transaction tx = lake.table().begin();
  tx.delete_where(col("id") == 9, {.isolation = Isolation::kSnapshot});
  lake.append({{9, 9}});
  lake.compact();
  EXPECT_ERROR(kConflict, "conflict", tx.commit());
}

TEST(PositionDeletes, AFileKeepsFewPositionDeleteFiles) {
  const Lake lake("id long", "", write_mode(2, "merge-on-read"));
  lake.append(numbered(40));
  for (int id = 0; id < 30; ++id) lake.delete_where(str("id = {}", id));
  EXPECT_LE(lake.files(Content::kPositionDeletes).size(), 4);
  EXPECT_EQ(lake.scan().count(), 10);
}

TEST(Compaction, OutlastsANewColumnAndADelete) {
  const Busy lake(2);
  before_next(*lake.faults, "swap", [&] {
    lake.evolve({AddColumn{"w", TypeId::kInt}});
    lake.delete_where("id = 1");
  });
  lake.compact();
  EXPECT_EQ(lake.files().size(), 1);
  EXPECT_EQ(lake.rows("id < 3"), "0,0,null 2,0,null");
}

TEST(Redo, ATransactionIsRunAgainOnTheNewestVersion) {
  const Busy lake(2, "copy-on-write");
  const Table stale = lake.table();
  lake.set(0, 5);
  int calls = 0;
  stale.run_transaction([&](Transaction& tx) {
    ++calls;
    const Records found = read(tx.table().scan({.columns = {"v"}, .filter = col("id") == 0}));
    tx.update(col("id") == 0, {{"v", found.at(0)[0].integer() + 1}});
  });
  EXPECT_EQ(calls, 2);
  EXPECT_EQ(lake.rows("id = 0"), "0,6");
}

TEST(Redo, KeepsToTheTablesLimits) {
  const Busy lake(2, "copy-on-write");
  lake.change([](Transaction& tx) { tx.set_properties({{"commit.retry.num-retries", "2"}}); });
  int calls = 0;
  EXPECT_ERROR(kConflict, "conflict", lake.table().run_transaction([&](Transaction& tx) {
    tx.update(col("id") == 0, {{"v", -1}});
    lake.set(1, ++calls);
  }));
  EXPECT_EQ(calls, 3);
}

TEST(Redo, NeverMovesToANewTableOfTheSameName) {
  for (int reads_before_drop = 0; reads_before_drop < 5; ++reads_before_drop) {
    const Busy lake(2, "copy-on-write");
    const Table stale = lake.table();
    lake.set(0, 5);
    lake.faults->hook = [&, left = reads_before_drop](const Call& call) mutable {
      if (call.method == "pointer" && left-- == 0) {
        lake.observer().drop_table("db.t");
        lake.observer().create_table("db.t", {.schema = Schema::parse(kSchema)});
      }
      return Fault::kNone;
    };
    tolerating({kConflict}, [&] {
      stale.run_transaction([&](Transaction& tx) {
        tx.update(col("id") == 0, {{"v", 1}});
        tx.append(stream_of(stale.schema().fields, {{7, 7}}));
      });
    });
    EXPECT_EQ(lake.rows(), "") << reads_before_drop;
  }
}

TEST(Turns, ALockThatIsNeverGivenUpDelaysOthersByASecond) {
  const ScratchFolder scratch;
  const Busy lake(2);
  const LoadedTable table = lake.table().impl();
  TableMetadata on_disk = table.metadata();
  on_disk.properties["write.metadata.path"] = scratch.path;
  const Context context(make_local_io(), lake.runtime);
  Turn first(context, table.backend, table.name);
  Turn second(context, table.backend, table.name);
  const auto wait_ms = [&] {
    const int64_t started_ms = lake.runtime->now_ms();
    std::ignore = second.queue(on_disk);
    return static_cast<double>(lake.runtime->now_ms() - started_ms);
  };

  auto lock = first.queue(on_disk);
  EXPECT_NEAR(wait_ms(), 1000, 10);
  lock.reset();
  EXPECT_LT(wait_ms(), 10);
}

TEST(Turns, AWriterThatKeepsLosingMakesOthersWait) {
  const Busy lake(2, "copy-on-write");
  const LoadedTable table = lake.table().impl();
  Turn slow(table.context, table.backend, table.name);
  slow.note_loss(400);
  EXPECT_FALSE(slow.await(table.state).metadata->properties.contains(kTurnProperty));
  slow.note_loss(400);
  EXPECT_TRUE(slow.await(table.state).metadata->properties.contains(kTurnProperty));

  // The holder never commits, as if it had been killed.
  const int64_t started_ms = lake.runtime->now_ms();
  lake.append({{7, 7}});
  EXPECT_GT(lake.runtime->now_ms() - started_ms, 2000);
  EXPECT_LT(lake.runtime->now_ms() - started_ms, 3000);
  EXPECT_FALSE(lake.table().properties().contains(kTurnProperty));
}

TEST(Turns, AreGivenUpOnlyIfTheyDoNotHelp) {
  for (const bool is_replaced : {false, true}) {
    const Busy lake(2);
    const LoadedTable table = lake.table().impl();
    Turn slow(table.context, table.backend, table.name);
    slow.note_loss(400);
    std::set<std::string> leases;
    for (int loss = 0; loss < 10; ++loss) {
      slow.note_loss(400);
      const TableState now = slow.await(table.state);
      leases.insert(now.metadata->properties.at(kTurnProperty));
      lake.runtime->sleep_ms(400);
      if (!is_replaced) continue;
      // As a REST catalog lets a writer do that had not seen the lease.
      table.backend->commit(table.name, now,
                            {{}, {update::SetProperties{{{kTurnProperty, "other 0 0"}}}}});
    }
    EXPECT_EQ(leases.size(), is_replaced ? 10 : 4);
  }
}

TEST(Upkeep, BoundsHistoryAndDeletesItsFilesAnHourLater) {
  const Lake lake("id long");
  Upkeep upkeep;
  const Table first = lake.append({{0}});
  const std::string first_file = lake.files().at(0).path;
  const auto commit = [&](int count) {
    for (int i = 0; i < count; ++i) upkeep.after_commit(lake.append({{1}}));
  };
  commit(700);
  EXPECT_NEAR(static_cast<double>(lake.table().snapshots().size()), 625, 25);
  EXPECT_LT(lake.bytes_of_file(lake.table().metadata_location()).size(), 1'000'000);
  EXPECT_LE(lake.files().size(), 60);
  EXPECT_EQ(show(first.scan()), "0");

  lake.runtime->sleep_ms(3'600'000);
  commit(50);
  EXPECT_FALSE(lake.stored_paths().contains(first_file));
  EXPECT_EQ(lake.scan().count(), 751);
}

TEST(Upkeep, LeavesBranchesToBePublishedOnce) {
  const Busy lake(2);
  Upkeep upkeep;
  const auto commit = [&](int count) {
    for (int i = 0; i < count; ++i) upkeep.after_commit(lake.append({{-1, 0}}));
  };
  const int64_t picked = lake.append_to("picked", 8);
  commit(100);
  lake.change([&](Transaction& tx) { tx.cherry_pick(picked); });
  lake.change([&](Transaction& tx) { tx.update(col("id") == 0, {{"v", 1}}, {.branch = "b"}); });
  lake.change([&](Transaction& tx) { tx.update(col("id") == 1, {{"v", 1}}, {.wap_id = "w"}); });
  commit(750);
  EXPECT_LT(lake.table().snapshots().size(), 660);

  lake.publish("b");
  lake.change([](Transaction& tx) { tx.publish("w"); });
  EXPECT_ERROR(kNotFound, "has expired", lake.publish("picked"));
  EXPECT_EQ(lake.rows("v = 1 OR id = 8"), "0,1 1,1 8,0");
}

TEST(Upkeep, CountsTheCommitsOfEarlierRuns) {
  const Lake lake("id long");
  for (int i = 0; i < 55; ++i) Upkeep().after_commit(lake.append({{i}}));
  EXPECT_LE(lake.files().size(), 10);
}

TEST(Upkeep, KeepsWhatTheTableSaysItKeeps) {
  const Lake lake("id long", "", {{"history.expire.max-snapshot-age-ms", "86400000"}});
  EXPECT_NE(Upkeep::policy_of(lake.table()).find("as history.expire.* says"), std::string::npos);
  Upkeep upkeep;
  for (int i = 0; i < 650; ++i) upkeep.after_commit(lake.append({{i}}));
  EXPECT_GT(lake.table().snapshots().size(), 650);
}

}  // namespace
}  // namespace nunatak::test
