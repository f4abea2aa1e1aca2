#include "kernel/commit/refs.h"
#include "kernel/io/path.h"
#include "kernel/metadata/evolution.h"
#include "kernel/retention/stored_table.h"

namespace nunatak::test {
namespace {

using Ids = std::set<int64_t>;

struct Expiry : testing::Test, StoredTable {
  ExpireResult run(ExpireOptions options = {}) const { return expire(loaded(), {options}); }
  Ids kept() const {
    Ids ids;
    const MetadataPtr table = metadata();
    for (const auto& snapshot : table->snapshots) ids.insert(snapshot->id);
    return ids;
  }
  void set_ref(const std::string& ref, bool is_tag, int64_t id, Retention retention = {}) const {
    update(create_ref(*metadata(), ref, is_tag, {id, retention, true}));
  }
  int64_t stage(std::string_view file) const {
    return commit({.staged_only = true, .added = {store(file)}})->snapshots.back()->id;
  }
  std::unique_ptr<PendingCommit> begin_pick(int64_t id) const {
    auto pending = begin();
    const MetadataPtr table = pending->current();
    pending->add({}, std::get<FileChange>(cherry_pick(context, table, table->snapshot(id))));
    return pending;
  }
};

TEST_F(Expiry, OfAMiddleSnapshotSparesTheFileThatItRemoved) {
  const int64_t first = put("f");
  const int64_t second = drop("f");
  const int64_t third = put("g");
  EXPECT_EQ(run({.snapshot_ids = {second}}).data_files, 0);
  EXPECT_EQ(kept(), (Ids{first, third}));
  EXPECT_EQ(stored(), "f g");
  const Context uncached(bare_io, runtime);
  const MetadataPtr table = metadata();
  EXPECT_EQ(describe(collect(plan_snapshot({uncached, table}, &table->snapshot(first)))),
            path("f"));
}

TEST_F(Expiry, OfATagAndItsSnapshotsSparesWhatMainHolds) {
  set_ref("old", true, put("e"), {.max_ref_age_ms = kDayMs});
  add({store("f"), store("g")});
  const int64_t last = drop("g");
  wait_days(6);
  const ExpireResult result = run();
  EXPECT_EQ(result.snapshots, 2);
  EXPECT_EQ(result.data_files, 1);
  EXPECT_EQ(result.manifest_lists, 2);
  EXPECT_EQ(kept(), Ids{last});
  EXPECT_EQ(metadata()->refs.size(), 1);
  EXPECT_EQ(stored(), "e f");
}

TEST_F(Expiry, SparesAFileThatCameBackUnderAnotherSpelling) {
  put("f");
  drop("f");
  add({data_file(*metadata(), str("file:{}/data//f", NormalPath(metadata()->location).path),
                 {{1}})});
  wait_days(6);
  EXPECT_EQ(run().snapshots, 2);
  EXPECT_EQ(stored(), "f");
}

TEST_F(Expiry, KeepsAPuffinFileUntilItsLastVectorGoes) {
  update({update::UpgradeFormatVersion{3}});
  const DataFile f = store("f");
  const DataFile g = store("g");
  add({f, g});
  const std::string puffin = store("p").path;
  add({deletion_vector(puffin, 4, f), deletion_vector(puffin, 44, g)});
  drop("f");
  wait_days(6);
  run();
  EXPECT_EQ(stored(), "g p");
  drop("g");
  wait_days(1);
  EXPECT_EQ(run().position_delete_files, 1);
  EXPECT_EQ(stored(), "");
}

TEST_F(Expiry, KeepsFiveDaysUnlessTheTableOrTheCallerSaysOtherwise) {
  std::vector<int64_t> ids;
  for (const char* file : {"a", "b", "c", "d", "e", "f", "g"}) {
    ids.push_back(put(file));
    wait_days(1);
  }
  run();
  EXPECT_EQ(kept(), Ids(ids.begin() + 3, ids.end()));
  update({update::SetProperties{{{"history.expire.max-snapshot-age-ms", "1"},
                                 {"history.expire.min-snapshots-to-keep", "3"}}}});
  EXPECT_EQ(run({.older_than_ms = 0}).snapshots, 0);
  run();
  EXPECT_EQ(kept(), Ids(ids.begin() + 4, ids.end()));
  run({.retain_last = 1});
  EXPECT_EQ(kept(), Ids{ids.back()});
  EXPECT_ERROR(kInvalidArgument, "retain_last", run({.retain_last = 0}));
}

TEST_F(Expiry, ARefsRetentionOverridesTheCallers) {
  const int64_t tagged = put("a");
  put("b");
  const int64_t head = put("c");
  put("d", "by_count");
  const int64_t e = put("e", "by_count");
  const int64_t f = put("f", "by_count");
  const int64_t g = put("g", "forgotten");
  wait_days(10);
  const int64_t h = put("h", "by_age");
  const int64_t i = put("i", "by_age");
  set_ref("tag", true, tagged);
  set_ref("by_count", false, f, {.min_snapshots_to_keep = 2});
  set_ref("by_age", false, i, {.max_snapshot_age_ms = kDayMs});
  set_ref("forgotten", false, g, {.max_ref_age_ms = 9 * kDayMs});
  set_ref("main", false, head, {.max_ref_age_ms = 1});
  run({.older_than_ms = runtime->now_ms(), .retain_last = 1});
  EXPECT_EQ(kept(), (Ids{tagged, head, e, f, h, i}));
  EXPECT_EQ(stored(), "a b c d e f h i");
  EXPECT_ERROR(kInvalidArgument, "points at it", run({.snapshot_ids = {tagged}}));
  EXPECT_ERROR(kNotFound, "no snapshot", run({.snapshot_ids = {g}}));
}

TEST_F(Expiry, KeepsAStagedSnapshotUntilItIsOld) {
  put("a");
  stage("b");
  EXPECT_EQ(run().snapshots, 0);
  wait_days(6);
  EXPECT_EQ(run().snapshots, 1);
  EXPECT_EQ(stored(), "a");
}

TEST_F(Expiry, SparesASnapshotThatIsTaggedMeanwhile) {
  const int64_t first = put("a");
  drop("a");
  wait_days(6);
  before_next(*faults, "swap", [&] { set_ref("late", true, first); });
  EXPECT_EQ(run().snapshots, 0);
  EXPECT_EQ(stored(), "a");
}

TEST_F(Expiry, SparesFilesThatACherryPickPublishesMeanwhile) {
  put("a");
  const int64_t staged = stage("b");
  put("c");
  wait_days(6);
  before_next(*faults, "swap", [&] { begin_pick(staged)->commit(); });
  run();
  EXPECT_FALSE(kept().contains(staged));
  EXPECT_EQ(stored(), "a b c");
  EXPECT_EQ(tasks().size(), 3);
}

TEST_F(Expiry, MakesALateCherryPickOrRollbackConflict) {
  const int64_t first = put("a");
  const int64_t staged = stage("b");
  put("c");
  wait_days(6);
  const auto pick = begin_pick(staged);
  const auto rollback = begin();
  rollback->add(roll_back(*metadata(), first));
  run();
  EXPECT_ERROR(kConflict, "has expired", pick->commit());
  EXPECT_ERROR(kConflict, "no snapshot", rollback->commit());
  EXPECT_EQ(stored(), "a c");
  EXPECT_EQ(tasks().size(), 2);
}

TEST_F(Expiry, OfItsParentPutsOffOnlyAChangeThatReadNothing) {
  const int64_t first = put("a");
  const auto blind = begin();
  const auto guarded = begin();
  put("b");
  run({.snapshot_ids = {first}});
  const auto add = [&](PendingCommit& pending, std::string_view file, Guard guard) {
    pending.add(
        {},
        FileChange{.read = pending.current(), .added = {store(file)}, .guard = std::move(guard)},
        PendingCommit::IfExpired::kPutOff);
  };
  EXPECT_ERROR(kNotFound, "snap-",
               add(*guarded, "guarded",
                   {rules_for({.is_serializable = true, .writes_what_it_read = true})}));
  add(*blind, "c", {});
  EXPECT_ERROR(kConflict, "only its commit can follow", add(*blind, "later", {}));
  blind->commit();
  EXPECT_EQ(stored(), "a b c");
  EXPECT_EQ(tasks().size(), 3);
}

TEST_F(Expiry, DuringARetryCostsAnAppendOnlyAnotherTry) {
  put("a");
  const auto ours = begin();
  ours->add({}, FileChange{.read = ours->current(), .added = {store("ours")}});
  const int64_t winner = put("b");
  faults->hook = [&, list = metadata()->head()->manifest_list](const Call& call) mutable {
    if (call.subject != list) return Fault::kNone;
    list = "no more";
    put("c");
    run({.snapshot_ids = {winner}});
    return Fault::kNone;
  };
  ours->commit();
  EXPECT_FALSE(kept().contains(winner));
  EXPECT_EQ(tasks().size(), 4);
}

TEST_F(Expiry, NeverReachesAnotherTableThatTakesTheName) {
  put("a");
  put("b");
  wait_days(6);
  before_next(*faults, "swap", [&] {
    bare_store->drop_table(name);
    PendingCommit again(context, catalog, name, {std::make_shared<TableMetadata>()});
    again.add(define_table(
        {}, {.schema = Schema::parse("id int, tag string"), .location = "/other"}, "new"));
    again.commit();
    put("c");
    drop("c");
  });
  EXPECT_ERROR(kConflict, "another took its name", run({.older_than_ms = INT64_MAX}));
  EXPECT_EQ(stored(), "c");
}

TEST_F(Expiry, DoesNotLetASnapshotBePublishedTwice) {
  put("a");
  const int64_t source = put("b", "side");
  put("c");
  begin_pick(source)->commit();
  put("d");
  wait_days(6);
  run();
  EXPECT_ERROR(kConflict, "already published", begin_pick(source)->commit());
  EXPECT_EQ(tasks().size(), 4);
}

TEST_F(Expiry, DeletesNothingIfAKeptManifestIsUnreadable) {
  put("a");
  drop("a");
  put("b");
  wait_days(6);
  bare_io->remove(metadata()->head()->manifest_list);
  const LoadedTable uncached{Context(bare_io, runtime), catalog, name, state()};
  EXPECT_ERROR(kNotFound, "left as orphans", expire(uncached, {}));
  EXPECT_EQ(stored(), "a b");
}

TEST_F(Expiry, DropsOnlyUnusedSpecsAndOnlyOnRequest) {
  put("a");
  repartition("tag");
  put("b");
  repartition("id");
  drop("b");
  put("c");
  wait_days(6);
  run();
  EXPECT_EQ(metadata()->specs.size(), 3);
  run({.clean_expired_metadata = true});
  EXPECT_EQ(metadata()->specs.size(), 2);
  EXPECT_EQ(plan(), path("a") + " " + path("c"));
}

TEST_F(Expiry, AndPurgeHonourGcEnabled) {
  put("a");
  drop("a");
  wait_days(6);
  before_next(*faults, "swap", [&] { update({update::SetProperties{{{"gc.enabled", "false"}}}}); });
  EXPECT_ERROR(kDenied, "gc.enabled", run());
  EXPECT_ERROR(kDenied, "gc.enabled", run());
  EXPECT_ERROR(kDenied, "gc.enabled", purge(loaded()));
  EXPECT_EQ(kept().size(), 2);
  EXPECT_EQ(stored(), "a");
}

TEST_F(Expiry, PurgeTakesOnlyWhatIsTheTablesAlone) {
  put("a");
  drop("a");
  put("b", "side");
  const std::string stray = store("stray").path;
  const std::string location = metadata()->location;
  const TableName twin{{"db"}, "twin"};
  catalog->register_table(twin, state().location);
  EXPECT_ERROR(kDenied, "the same table under another name", purge(loaded()));
  bare_store->drop_table(twin);
  purge(loaded());
  EXPECT_FALSE(bare_store->has_table(name));
  std::vector<std::string> left;
  bare_io->walk(location, [&](ListedFile file) { left.push_back(std::move(file.path)); });
  EXPECT_EQ(left, std::vector{stray});
}

}  // namespace
}  // namespace nunatak::test
