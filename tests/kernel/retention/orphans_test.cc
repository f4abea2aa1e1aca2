#include "kernel/retention/orphans.h"

#include "kernel/metadata/evolution.h"
#include "kernel/metadata/ownership.h"
#include "kernel/retention/stored_table.h"
#include "support/memory_store.h"

namespace nunatak::test {
namespace {

using Paths = std::vector<std::string>;
using Mismatch = OrphanOptions::Mismatch;

struct Orphans : testing::Test, StoredTable {
  Paths run(const OrphanOptions& options = {}) const { return remove_orphans(loaded(), options); }
  // Stores the file under the table's location, but records it under `prefix`.
  void put_as(std::string_view prefix, std::string_view file) const {
    DataFile stored = store(file);
    stored.path = str("{}/data/{}", prefix, file);
    add({stored});
  }
  std::string old_stray() const {
    std::string stray = store("stray").path;
    wait_days(4);
    return stray;
  }
  LoadedTable in_another_catalog() const {
    const auto store = make_memory_store();
    store->create_namespace(name.space, {});
    return {context, make_pointer_catalog(store, bare_io, runtime, "/other"), name};
  }
};

void create_at(const LoadedTable& table, const std::string& location, Properties properties = {}) {
  PendingCommit creation(table.context, table.backend, table.name,
                         {std::make_shared<TableMetadata>()});
  creation.add(define_table(creation.base(),
                            {.schema = Schema::parse("id int"),
                             .location = location,
                             .properties = std::move(properties)},
                            table.context.runtime->random_uuid()));
  creation.commit();
}

TEST_F(Orphans, AreOldVisibleAndUnused) {
  put("a");
  drop("a");
  put("b", "side");
  store("_SUCCESS");
  const Paths strays{store("_p=1/stray").path, old_stray()};
  store("young");
  wait_days(2);
  EXPECT_EQ(run({.dry_run = true}), strays);
  EXPECT_EQ(run(), strays);
  EXPECT_EQ(stored(), "_SUCCESS a b young");
  EXPECT_EQ(run(), Paths());
}

TEST_F(Orphans, UnderADayOldNeedTheOverride) {
  const std::string young = store("young").path;
  const int64_t soon = runtime->now_ms() + 1;
  EXPECT_ERROR(kInvalidArgument, "under a day old", run({.older_than_ms = soon}));
  EXPECT_EQ(run({.older_than_ms = soon, .allow_short_retention = true}), Paths{young});
}

TEST_F(Orphans, AreNotFilesThatAreCommittedDuringTheListing) {
  const DataFile slow = store("slow");
  wait_days(4);
  before_next(*faults, "walk", [&] { add({slow}); });
  EXPECT_EQ(run(), Paths());
}

TEST_F(Orphans, AreNotLocalFilesInAnotherSpelling) {
  put_as("file:/lake/db/t", "a");
  put_as("file:///lake/db/t", "b");
  put_as("/lake/db/t", "c");
  put_as("/lake//db/./t", "d");
  const std::string stray = old_stray();
  EXPECT_EQ(run(), Paths{stray});
  EXPECT_EQ(stored(), "a b c d");
}

TEST_F(Orphans, AreNotObjectsUnderAnEqualScheme) {
  update({update::SetLocation{"s3://b/t"}});
  put_as("s3a://b/t", "a");
  put_as("s3n://b/t", "b");
  const std::string stray = old_stray();
  EXPECT_EQ(run(), Paths{stray});
  EXPECT_EQ(stored(), "a b");
}

TEST_F(Orphans, StayWherePrefixesAreNotKnownToBeEqual) {
  update({update::SetLocation{"s3://b/t"}});
  put_as("s3://alias/t", "a");
  put_as("oss://b/t", "b");
  const Paths stray{old_stray()};
  EXPECT_ERROR(kInvalidArgument, "nothing was deleted", run());
  EXPECT_ERROR(kInvalidArgument, "oss://b/t/data/b", run({.equal_authorities = {{"alias", "b"}}}));
  EXPECT_EQ(stored(), "a b stray");
  EXPECT_EQ(run({.dry_run = true, .prefix_mismatch_mode = Mismatch::kDelete}).size(), 3);
  EXPECT_EQ(run({.dry_run = true, .prefix_mismatch_mode = Mismatch::kIgnore}), stray);
  EXPECT_EQ(run({.equal_schemes = {{"cos, oss", "s3"}}, .equal_authorities = {{"alias", "b"}}}),
            stray);
}

TEST_F(Orphans, StayIfGcIsDisabledOrAManifestIsUnreadable) {
  put("a");
  old_stray();
  EXPECT_ERROR(kInvalidArgument, "not one of the folders", run({.location = "/lake/db"}));
  bare_io->remove(metadata()->head()->manifest_list);
  EXPECT_ERROR(kNotFound, "snap-",
               remove_orphans({Context(bare_io, runtime), catalog, name, state()}, {}));
  update({update::SetProperties{{{"gc.enabled", "false"}}}});
  EXPECT_ERROR(kDenied, "gc.enabled", run());
  EXPECT_EQ(stored(), "a stray");
}

TEST_F(Orphans, StayWhereAnotherTableOfTheCatalogWrites) {
  old_stray();
  const LoadedTable other{context, catalog, {{"db"}, "other"}};
  for (const auto& [location, data] :
       {std::pair{"/lake/db/u", "file:/lake/db/t/data/u"}, std::pair{"/lake/db/t/inner", ""},
        std::pair{"/lake/db/t", ""}}) {
    create_at(other, location, {{"write.data.path", data}});
    EXPECT_ERROR(kDenied, "shared with db.other", run());
    purge({context, catalog, other.name, catalog->load(other.name).value()});
  }
  create_at(other, "/lake/db/t2");
  EXPECT_EQ(run().size(), 1);
}

TEST_F(Orphans, StayWhereATableOfAnotherCatalogLies) {
  create_at(in_another_catalog(), metadata()->location);
  old_stray();
  EXPECT_ERROR(kDenied, "shared with", run());
  EXPECT_ERROR(kDenied, "shared with", run({.location = metadata()->location + "/data"}));
  EXPECT_EQ(stored(), "stray");
}

TEST_F(Orphans, StayWhereTheTableWasRegisteredTwiceAndHasGrownApart) {
  put("a");
  const LoadedTable twin = in_another_catalog();
  twin.backend->register_table(name, state().location);
  for (const char* file : {"twin1", "twin2"}) {
    PendingCommit pending(context, twin.backend, name, twin.backend->load(name).value());
    pending.add({}, FileChange{.read = pending.current(), .added = {store(file)}});
    pending.commit();
  }
  wait_days(4);
  EXPECT_EQ(run(), Paths());
  put("b");
  const Paths stray{old_stray()};
  EXPECT_EQ(run(), stray);
  EXPECT_EQ(stored(), "a b twin1 twin2");
}

TEST_F(Orphans, AreNeverOlderThanTheTable) {
  runtime->clock_ms -= kDayMs;
  store("earlier");
  runtime->clock_ms += kDayMs;
  const Paths stray{old_stray()};
  EXPECT_EQ(run(), stray);
}

TEST_F(Orphans, OfAnUnattendedRunAreNamedAsEnginesNameThem) {
  const std::string uuid = "0b1e6f0a-7c52-4d1b-9a35-5f2f4c8e7d10";
  Paths engines;
  for (const std::string& name :
       {"00000-12-" + uuid + "-0-00001.parquet", "00000-12-" + uuid + "-00001-deletes.puffin",
        "00000-0-" + uuid + ".parquet", uuid + "-00000-deletes.orc",
        "20240101_120000_00001_abcde-" + uuid + ".avro", "day=1/" + uuid + ".parquet"})
    engines.push_back(store(name).path);
  for (const std::string& name :
       {"part-00000-" + uuid + "-c000.snappy.parquet", "2024-01-01-" + uuid + ".parquet",
        uuid + ".csv", uuid + "-00000.parquet.bak", std::string("export.parquet"),
        "../" + uuid + ".parquet"})
    store(name);
  wait_days(4);
  std::ranges::sort(engines);
  EXPECT_EQ(remove_orphans(loaded(), {}, /*is_unattended=*/true), engines);
}

TEST_F(Orphans, AreNotBlobsWhoseFolderAzureListsWithoutItsDot) {
  const std::string location = "abfss://c@a.dfs.core.windows.net/t";
  update({update::SetLocation{location}});
  DataFile file = store("firm=Acme Inc/f");
  file.path = location + "/data/firm=Acme Inc./f";
  add({file});
  const Paths stray{old_stray()};
  EXPECT_EQ(run({.prefix_mismatch_mode = Mismatch::kDelete}), stray);
}

TEST_F(Orphans, IncludeVersionsThatCrashedOrFellOffTheLog) {
  update({update::SetProperties{{{"write.metadata.previous-versions-max", "1"},
                                 {"write.metadata.delete-after-commit.enabled", "false"},
                                 {kCreatedAtProperty, "0"}}}});
  for (const char* file : {"a", "b", "c"}) put(file);
  faults->hook = [](const Call& call) {
    return call.method == "swap" ? Fault::kPowerLoss : Fault::kNone;
  };
  EXPECT_ERROR(kCommitUnknown, "", put("crashed"));
  faults->hook = {};
  faults->disarm();
  wait_days(4);
  // Three versions; and the crash's data file, manifest, list and version.
  EXPECT_EQ(run().size(), 7);
  EXPECT_EQ(stored(), "a b c");
}

}  // namespace
}  // namespace nunatak::test
